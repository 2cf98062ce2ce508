"""A neural detector, far too slow for the device, from a model hub or a folder."""

import cv2
import numpy as np
import torch
import transformers

from footfall.base.arrays import Bytes
from footfall.base.errors import FootfallError
from footfall_tools.labelling.sorting import LEAST_SCORE, Found

SHORT_SIDE_PX, LONG_SIDE_PX = 576, 1024  # larger finds smaller people, and costs time by area
PEOPLE = ("person", "pedestrian")
CYCLES = ("bicycle", "motorcycle", "motorbike")


class Teacher:
    def __init__(self, name: str) -> None:
        transformers.logging.set_verbosity_error()
        try:
            self._processor = transformers.AutoImageProcessor.from_pretrained(name, trust_remote_code=False)
            self._model = transformers.AutoModelForObjectDetection.from_pretrained(name, trust_remote_code=False)
        except (OSError, ValueError) as error:
            raise FootfallError(f"cannot load the teacher {name}: {str(error).splitlines()[0]}") from None
        names = self._model.config.id2label
        self._people, self._cycles = (
            [number for number, label in names.items() if label.lower() in kind] for kind in (PEOPLE, CYCLES)
        )
        if not self._people:
            raise FootfallError(f"the teacher {name} has no class named person or pedestrian")
        # A model that states its input as a fixed height and width accepts no other size.
        resizable = self._processor.size.get("shortest_edge")
        self._size = {"size": {"shortest_edge": SHORT_SIDE_PX, "longest_edge": LONG_SIDE_PX}} if resizable else {}

    def __call__(self, bgr: Bytes) -> Found:
        inputs = self._processor(images=cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB), return_tensors="pt", **self._size)
        with torch.inference_mode():
            outputs = self._model(**inputs)
        found = self._processor.post_process_object_detection(outputs, LEAST_SCORE, [bgr.shape[:2]])[0]
        corners, labels = found["boxes"].numpy().astype(float), found["labels"].numpy()
        rows = np.column_stack([corners[:, :2], corners[:, 2:] - corners[:, :2], found["scores"].numpy()])
        return Found(rows[np.isin(labels, self._people)], rows[np.isin(labels, self._cycles)])
