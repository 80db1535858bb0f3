"""Makes an exported video. Queue it with `exports.submit_video`."""

from touchline.core.domain.export_format import ExportFormat
from touchline.core.workspace.exports import VideoRequest, export, video_path
from touchline.core.workspace.worker import JobContext


def run(job: JobContext) -> None:
    asked, workspace = VideoRequest(**job.params), job.workspace
    if not (path := video_path(workspace, asked)).exists():
        source = workspace.run(asked.run)
        export(workspace, source, ExportFormat.VIDEO, path, asked.start, asked.stop, asked.overlays, job.progress)
