"""What each trained agent's networks are shown, as tables of named fields.

The tables are part of the agent format: a change to one needs a new version and a migration.
"""
