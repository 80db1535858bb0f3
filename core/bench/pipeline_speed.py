"""Times the default pipeline from a video file to stored tracks, beside the peer in the same run."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from touchline.core.bench.clips import LabelledClip, labelled_clips
from touchline.core.bench.results import Results, Row, not_measured, timed
from touchline.core.bench.stock_peer import stock_tracking
from touchline.core.detection.detector import load_detector
from touchline.core.domain.progress import Progress, portion
from touchline.core.pitch.calibrate import calibrate
from touchline.core.tracking.observe import Meter
from touchline.core.video.encode import write_video
from touchline.core.video.source import open_video
from touchline.core.workspace.calibrations import save_calibration
from touchline.core.workspace.footage import add_video
from touchline.core.workspace.models import model_cache
from touchline.core.workspace.store import Workspace
from touchline.core.workspace.tracking import TrackSettings, track_clip


def beside_peer(data: Path | None, peer_frames: int | None, progress: Progress) -> list[Results]:
    """With `peer_frames`, the peer is timed on only that many frames, and so gets no score."""
    title = "Tracking beside Ultralytics' track mode"
    if not (clips := labelled_clips(data)):
        return [not_measured(title, "labelled sequences under clips/")]
    speeds: dict[str, Row] = {}
    stages: dict[str, Row] = {}
    with TemporaryDirectory() as scratch:
        workspace = Workspace(Path(scratch) / "workspace")
        detector = load_detector(cache=model_cache(workspace))
        for place, clip in enumerate(clips):
            report = portion(progress, place / len(clips), (place + 1) / len(clips))
            clip = _as_video(clip, Path(scratch))
            frames = min(peer_frames or clip.video.frame_count, clip.video.frame_count)
            rate, score, stages[clip.name] = _ours(workspace, clip, portion(report, 0, 0.2))
            theirs, their_rate = stock_tracking(clip.video, frames, Path(scratch), portion(report, 0.2, 1))
            speeds[clip.name] = {
                "size": f"{clip.video.width}x{clip.video.height}",
                "frames/s": rate,
                "peer frames/s": their_rate,
                "times faster": rate / their_rate,
                "HOTA": score,
                "peer HOTA": clip.score(theirs)["HOTA"] if frames == clip.video.frame_count else None,
            }
    notes = (
        f"Ours: {detector.device} in {detector.network.precision}, whole clips, nothing cached.",
        f"The peer: ByteTrack at native size, {f'the first {peer_frames} frames' if peer_frames else 'whole clips'}.",
        "Both are timed after their model has loaded and seen two frames.",
    )
    stage_note = f"The first four run in up to {detector.lanes} lanes at once, so they add up to more than the clock."
    return [Results(title, speeds, notes), Results("Milliseconds a frame, by stage", stages, (stage_note,))]


def _as_video(clip: LabelledClip, scratch: Path) -> LabelledClip:
    if not clip.video.path.is_dir():
        return clip
    path = scratch / f"{clip.name}.mp4"
    write_video(path, clip.video.frames(), clip.video.fps, crf=17, preset="superfast", keyframe_every=50)
    return replace(clip, video=open_video(path))


def _ours(workspace: Workspace, labelled: LabelledClip, progress: Progress) -> tuple[float, float, Row]:
    clip = add_video(workspace, labelled.video, name=labelled.name, pitch=labelled.pitch, view=labelled.view)
    if labelled.keypoints:
        save_calibration(workspace, clip.id, calibrate(labelled.video, labelled.pitch, labelled.keypoints))
    track_clip(workspace, clip, TrackSettings(stop=2))
    meter = Meter()
    run, seconds = timed(lambda: track_clip(workspace, clip, progress=progress, meter=meter))
    stages: Row = {stage: 1000 * spent / clip.frame_count for stage, spent in meter.seconds.items()}
    return clip.frame_count / seconds, labelled.score(workspace.stored_tracks(run.id))["HOTA"], stages
