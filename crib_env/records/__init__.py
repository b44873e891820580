"""Game records: JSON Lines, a game to a line, with enough to replay it without the seed."""

from crib_env.records.reading import GameRecord, read_record, read_records
from crib_env.records.writing import record_line, record_lines

__all__ = ["GameRecord", "read_record", "read_records", "record_line", "record_lines"]
