"""The forms that an export can take. Nothing heavy is imported here, since the command line's help needs them."""

from enum import StrEnum


class ExportFormat(StrEnum):
    VIDEO = "video"
    PLAYERS = "players"
    BOOKMARKS = "bookmarks"
    MOT = "mot"
    SPORTSLABKIT = "sportslabkit"
    SPORTSLABKIT_BOXES = "sportslabkit-boxes"
    PARQUET = "parquet"

    @property
    def suffix(self) -> str:
        return {"video": ".mp4", "bookmarks": ".xml", "mot": ".txt", "parquet": ".parquet"}.get(self, ".csv")
