"""SAM 2.1's networks, called one at a time so that the follower decides what is chosen and what is remembered."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import torch
from torch.nn import functional
from transformers import Sam2VideoConfig, Sam2VideoModel
from transformers.models.sam2_video.modeling_sam2_video import get_1d_sine_pe
from transformers.utils import logging

from touchline.core.detection.devices import has_bfloat16
from touchline.core.domain.errors import TouchlineError

SIDE = 448
"""The network's input, against the 1024 it ships with. The backbone's attention windows tile 448 without padding."""
POINTERS = 16
_GRID = SIDE // 16
_MEAN, _DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


@dataclass(frozen=True, eq=False)
class Masks:
    """The network's alternative readings of one picture."""

    logits: np.ndarray
    """For each mask, a `SIDE` by `SIDE` map that is positive on the target."""
    quality: np.ndarray
    """Each mask's IoU with the target, as the network predicts it."""
    presence: float
    """A logit: positive where the target is in the picture."""
    pointers: torch.Tensor
    features: torch.Tensor


@dataclass(frozen=True, eq=False)
class Memory:
    features: torch.Tensor
    positions: torch.Tensor
    pointer: torch.Tensor


class Sam:
    def __init__(self, name: str, device: torch.device, dtype: torch.dtype) -> None:
        logging.disable_progress_bar()
        logging.set_verbosity_error()
        try:
            config = Sam2VideoConfig.from_pretrained(name)
            config._attn_implementation = None  # It may name a kernel on the Hub, which is code.
            config.image_size = config.prompt_encoder_config.image_size = SIDE
            config.memory_attention_rope_feat_sizes = [_GRID, _GRID]
            model, report = Sam2VideoModel.from_pretrained(
                name, config=config, dtype=dtype, use_safetensors=True, output_loading_info=True
            )
        except (OSError, ValueError, RuntimeError) as error:
            raise TouchlineError(
                f"The model {name} could not be loaded. Name a SAM 2.1 model on Hugging Face, which needs a "
                "connection the first time, or a folder that holds one. The fast tracker needs no download."
            ) from error
        if report["missing_keys"]:
            raise TouchlineError(f"{name} is not a SAM 2.1 video model: some of the weights are missing.")
        self._model, self._device, self._dtype = model.to(device).eval().requires_grad_(False), device, dtype
        self._positions = model.get_image_wide_positional_embeddings()
        self._mean, self._deviation = (255 * torch.tensor(values, device=device) for values in (_MEAN, _DEVIATION))

    @torch.inference_mode()
    def prompted(self, picture: np.ndarray, box: np.ndarray) -> Masks:
        """The masks of what lies in `box`."""
        levels, _ = self._encode(picture)
        corners = torch.tensor(np.array([[box[:2], box[:2] + box[2:]]]), device=self._device)[None]
        seen = levels[-1] + self._model.no_memory_embedding.view(1, -1, 1, 1)
        return self._decode(levels, seen, corners, [2, 3], several=False)

    @torch.inference_mode()
    def recalled(
        self, picture: np.ndarray, anchors: Sequence[Memory], recent: Sequence[Memory], pointers: Sequence[torch.Tensor]
    ) -> Masks:
        """The masks of what is remembered. `recent` and `pointers` run from the newest back."""
        model = self._model
        levels, positions = self._encode(picture)
        # The last of the network's time codes is the one that it learnt for prompted frames.
        timed = [*((-1, memory) for memory in anchors), *enumerate(recent)]
        tokens = torch.cat([anchors[0].pointer, *pointers])
        ages = torch.tensor([len(pointers) + 1, *range(1, len(pointers) + 1)], device=self._device) / (POINTERS - 1)
        age_codes = get_1d_sine_pe(ages, dim=model.hidden_dim).to(self._dtype)
        age_codes = model.temporal_positional_encoding_projection_layer(age_codes)
        parts = model.hidden_dim // model.mem_dim
        seen = model.memory_attention(
            current_vision_features=_tokens(levels[-1]),
            current_vision_position_embeddings=_tokens(positions),
            memory=torch.cat([*(memory.features for _, memory in timed), tokens.view(-1, 1, model.mem_dim)]),
            memory_posision_embeddings=torch.cat(
                [
                    *(memory.positions + model.memory_temporal_positional_encoding[age] for age, memory in timed),
                    age_codes.repeat_interleave(parts, dim=0)[:, None],
                ]
            ),
            num_object_pointer_tokens=len(tokens) * parts,
        )
        seen = seen.reshape(1, _GRID, _GRID, -1).permute(0, 3, 1, 2)
        return self._decode(levels, seen, torch.zeros(1, 1, 1, 2, device=self._device), [-1], several=True)

    @torch.inference_mode()
    def memorise(self, masks: Masks, chosen: int, logits: np.ndarray) -> Memory:
        """`logits` is the chosen mask as the follower has cleaned it."""
        config = self._model.config
        mask = torch.from_numpy(logits).to(self._device)[None, None].sigmoid()
        mask = mask * config.sigmoid_scale_for_mem_enc + config.sigmoid_bias_for_mem_enc
        features, positions = self._model.memory_encoder(masks.features, mask.to(self._dtype))
        return Memory(_tokens(features), _tokens(positions), masks.pointers[chosen : chosen + 1])

    def _encode(self, picture: np.ndarray) -> tuple[list[torch.Tensor], torch.Tensor]:
        pixels = (torch.from_numpy(picture).to(self._device) - self._mean) / self._deviation
        encoded = self._model.vision_encoder(pixels.permute(2, 0, 1)[None].to(self._dtype))
        fine, middle, coarse = encoded.fpn_hidden_states
        decoder = self._model.mask_decoder
        return [decoder.conv_s0(fine), decoder.conv_s1(middle), coarse], encoded.fpn_position_encoding[-1]

    def _decode(
        self, levels: list[torch.Tensor], seen: torch.Tensor, points: torch.Tensor, labels: list[int], several: bool
    ) -> Masks:
        model = self._model
        sparse, dense = model.prompt_encoder(
            input_points=points.float(),
            input_labels=torch.tensor([[labels]], dtype=torch.int32, device=self._device),
            input_boxes=None,
            input_masks=None,
        )
        logits, quality, tokens, presence = model.mask_decoder(
            image_embeddings=seen,
            image_positional_embeddings=self._positions,
            sparse_prompt_embeddings=sparse,
            dense_prompt_embeddings=dense,
            multimask_output=several,
            high_resolution_features=levels[:-1],
        )
        logits = functional.interpolate(logits[0].float(), size=(SIDE, SIDE), mode="bilinear")[0]
        pointers = model.object_pointer_proj(tokens[0, 0])
        return Masks(logits.cpu().numpy(), quality[0, 0].float().cpu().numpy(), float(presence), pointers, levels[-1])


def _tokens(features: torch.Tensor) -> torch.Tensor:
    return features.flatten(2).permute(2, 0, 1)


@lru_cache(maxsize=1)
def load_sam(name: str, device: str) -> Sam:
    return Sam(name, torch.device(device), torch.bfloat16 if has_bfloat16(device) else torch.float32)
