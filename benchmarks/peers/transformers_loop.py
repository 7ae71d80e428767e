"""SigLIP's embedding of each JPEG under a path, in batches, as the transformers documentation has it. No text tower."""

import sys
from pathlib import Path

import torch
from PIL import Image
from transformers import AutoImageProcessor, SiglipVisionModel

NAME, place = "google/siglip-base-patch16-224", Path(sys.argv[1])
processor = AutoImageProcessor.from_pretrained(NAME)
model = SiglipVisionModel.from_pretrained(NAME).eval()
paths = sorted(place.rglob("*.jpg")) if place.is_dir() else [place]
for start in range(0, len(paths), 16):
    pictures = [Image.open(path).convert("RGB") for path in paths[start : start + 16]]
    with torch.inference_mode():
        embeddings = model(**processor(images=pictures, return_tensors="pt")).pooler_output
    print(*embeddings.argmax(1).tolist(), sep="\n")
