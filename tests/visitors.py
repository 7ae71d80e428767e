"""Imitation visitors' photos of the samples, and a guide to send them to."""

import subprocess
from contextlib import contextmanager

import cv2
import numpy as np

from artstyle.data.datasets import samples
from artstyle.data.images import read_picture


def photo_of(*hung, light=1.0):
    """A dim, tilted, noisy photo of a wall. Each of `hung` is a sample's number, and its left, top and width."""
    wall = np.full((900, 1200, 3), (150, 165, 150), np.uint8)
    for number, left, top, width in hung:
        picture = read_picture(samples().paths[number])
        picture = cv2.resize(picture, (width, width * len(picture) // picture.shape[1]), interpolation=cv2.INTER_AREA)
        framed = cv2.copyMakeBorder(picture, *[width // 12] * 4, cv2.BORDER_CONSTANT, value=(120, 90, 30))
        wall[top : top + len(framed), left : left + framed.shape[1]] = framed[: 900 - top]
    tilt = np.float32([[0.95, 0.05, 20], [-0.03, 1, 30], [0.0001, 0, 1]])
    seen = cv2.warpPerspective(wall, tilt, (1200, 900), borderMode=cv2.BORDER_REPLICATE)
    return ((0.5 * seen + 60 + np.random.default_rng(0).normal(0, 2, seen.shape)) * light).astype(np.uint8)


def jpeg(picture):
    return cv2.imencode(".jpg", picture[..., ::-1])[1].tobytes()


def catalogue(path, *rows, header="id,image,title,artist,description,value"):
    """Write a sheet whose rows are an id, a sample's number and further cells."""
    lines = [",".join([name, str(samples().paths[number]), *cells]) for name, number, *cells in rows]
    path.write_text("\n".join([header, *lines]), "utf-8")
    return path


@contextmanager
def serving(program, index):
    """The address of `artstyle serve`, on a free port of this machine."""
    with subprocess.Popen([program, "serve", index, "--port", "0"], stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.terminate()
