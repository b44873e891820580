"""The inputs of the champion, and of every agent that self-play trains.

Add a new field at the end of its table, and give older weights zeros for it, as
`value_network.upgraded` does.
"""
