"""A miniature of SoccerNet-GAR in the exact layout in which it is distributed, quirks included."""

import json

import numpy as np
import polars as pl

LABELS = [
    "PASS",
    "HEADER",
    "HIGH PASS",
    "OUT",
    "CROSS",
    "THROW IN",
    "SHOT",
    "PLAYER SUCCESSFUL TACKLE",
    "FREE KICK",
    "GOAL",
]
SHIRTS = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 23]
GROUPS = ["GK"] + ["DEF"] * 4 + ["MID"] * 3 + ["FWD"] * 3


def clip_table(label="PASS", roles="event", rows=16):
    """The ball rolls 2 m a row. `roles` are on the acting team's event row alone, on "all" rows, or on "none"."""

    def team(row, side):
        tagged = roles == "all" or (roles == "event" and row == 8 and side < 0)
        players = [
            {
                "jerseyNum": str(shirt),
                "confidence": "HIGH",
                "visibility": "VISIBLE",
                "x": side * (45 - 4 * seat) + 0.1 * row,
            }
            | {
                "y": shirt - 8.0,
                "speed": 1.1,
                "position": "CF" if tagged else None,
                "positionGroup": GROUPS[seat] if tagged else None,
            }
            for seat, shirt in enumerate(SHIRTS)
        ]
        return json.dumps(players[::-1])

    def row(number):
        ball, event = {"visibility": "VISIBLE", "x": 2.0 * number, "y": -3.0, "z": 0.5}, number == 8
        return {
            "videoTimeMs": 300.3 * number, "frameNum": 9 * number, "period": 1,
            "game_event_id": 7 if event else -1, "possession_event_id": 7 if event else -1,
            "game_event_type": "OTB" if event else "", "home_team": "1",
            "player_name": "", "player_id": "", "team_id": "",
            "possession_event_type": label if event else "",
            "homePlayers": team(number, -1), "homePlayersSmoothed": "null",
            "awayPlayers": team(number, 1), "awayPlayersSmoothed": "null",
            "balls": {3: "[]", 4: "null"}.get(number, json.dumps([ball])), "ballsSmoothed": json.dumps(ball),
        }  # fmt: skip

    lost = {"videoTimeMs": float("nan"), "period": -1, "homePlayers": "[]", "awayPlayers": "[]", "balls": "[]"}
    table = pl.DataFrame([lost if number == 1 else row(number) for number in range(rows)])
    return table.cast({"videoTimeMs": pl.Float32, "frameNum": pl.Int32, "period": pl.Int32})


def write_miniature(root, modality="tracking", splits=("train", "valid", "test"), labels=LABELS):
    kind, suffix = {"tracking": ("tracking_parquet", "parquet"), "frames": ("frames_npy", "npy")}[modality]
    for split in splits:
        (root / split).mkdir(parents=True)
        data = []
        for number, label in enumerate(labels):
            path = f"{split}/clip_{number:06}.{suffix}"
            if modality == "tracking":
                clip_table(label).write_parquet(root / path)
            else:
                np.save(root / path, np.full((16, 224, 224, 3), 20 + 200 * (label != "PASS"), np.uint8))
            metadata = {"game_id": "3850", "game_time": "1 - 00:00", "position_ms": 5000 * number, "team": "home"}
            item = {"id": f"{split}_{number:06}", "inputs": [{"type": kind, "path": path}]}
            data.append(item | {"labels": {"action": {"label": label}}, "metadata": metadata})
        heading = {"version": "2.0", "date": "2026-01-01", "task": "action_classification", "modalities": [kind]}
        heading |= {
            "dataset_name": f"soccernet_gar_{modality}_{split}",
            "labels": {"action": {"type": "single_label", "labels": LABELS}},
        }
        (root / f"annotations_{split}.json").write_text(json.dumps(heading | {"data": data}))
    return root
