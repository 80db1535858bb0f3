"""The peer of the accurate follower: SAM 2.1 as transformers ships it, on whole frames."""

from collections.abc import Iterable, Iterator

import cv2
import numpy as np
import torch
from transformers import Sam2VideoModel, Sam2VideoProcessor


def plain_sam(frames: Iterable[np.ndarray], boxes: np.ndarray, name: str, dtype: torch.dtype) -> Iterator[np.ndarray]:
    """Each frame's boxes around the masks, zeros for an empty one. The targets share one pass of image features."""
    model = Sam2VideoModel.from_pretrained(name, dtype=dtype, use_safetensors=True)
    processor = Sam2VideoProcessor.from_pretrained(name)
    session = processor.init_video_session(dtype=dtype)
    for index, frame in enumerate(frames):
        inputs = processor(images=frame, return_tensors="pt")
        if index == 0:
            corners = np.hstack([boxes[:, :2], boxes[:, :2] + boxes[:, 2:]])
            processor.add_inputs_to_inference_session(
                session, 0, list(range(len(boxes))), input_boxes=[corners.tolist()], original_size=frame.shape[:2]
            )
        with torch.inference_mode():
            logits = model(inference_session=session, frame=inputs.pixel_values[0].to(dtype)).pred_masks
        masks = processor.post_process_masks([logits.float()], original_sizes=inputs.original_sizes)[0]
        yield np.array([cv2.boundingRect(mask[0].numpy().view(np.uint8)) for mask in masks], float)
