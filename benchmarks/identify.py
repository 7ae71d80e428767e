"""Naming the work in a 12-megapixel photo, beside exhaustive SIFT; and twenty visitors at once.

ARTSTYLE_DATA must hold met/, uab/, stanford/, wikiart/ and best-artworks/. The indexes stay in the cache.
"""

import subprocess
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import psutil
import requests
from harness import PROGRAM, record, timed

from artstyle.apply.fieldwork import CATALOGUES, merged, real_photos
from artstyle.apply.index import Index
from artstyle.apply.indexing import index
from artstyle.apply.recognizer import identify
from artstyle.data.collection import Collection
from artstyle.evaluate.experiments import Run
from artstyle.storage import cache_folder


@dataclass(frozen=True)
class Settings:
    sizes: tuple[int, ...] = (500, 10_000)
    peer_photos: int = 3


def exhaustive_sift(works: Collection, most: int) -> Callable[[Path], str]:
    """OpenCV's recipe: SIFT, the ratio test and RANSAC, against every work. Their keypoints are found beforehand."""
    sift, matcher = cv2.SIFT.create(most), cv2.BFMatcher()
    known = [sift.detectAndCompute(cv2.imread(str(path), cv2.IMREAD_GRAYSCALE), None) for path in works.paths]

    def name(path: Path) -> str:
        points, vectors = sift.detectAndCompute(cv2.imread(str(path), cv2.IMREAD_REDUCED_GRAYSCALE_4), None)

        def inliers(own_points: Any, own: Any) -> int:
            pairs = matcher.knnMatch(own, vectors, 2) if len(own_points) else []
            good = [
                (own_points[a.queryIdx].pt, points[a.trainIdx].pt) for a, b in pairs if a.distance < 0.7 * b.distance
            ]
            ends = np.float32(good).reshape(-1, 2, 2).transpose(1, 0, 2).copy()
            return np.count_nonzero(cv2.findHomography(*ends, cv2.RANSAC, 5.0)[1]) if len(good) > 10 else 0

        return works["id"][int(np.argmax([inliers(*each) for each in known]))]

    return name


def crowd(folder: Path, photos: dict[Path, str]) -> dict[str, float]:
    """Twenty uploads at once, to a server of its own."""
    with psutil.Popen([PROGRAM, "serve", folder, "--port", "0"], stdout=subprocess.PIPE, text=True) as server:
        address, paths, memory = f"{server.stdout.readline().strip()}api/identify", list(photos)[:20], [0]
        with ThreadPoolExecutor(20) as pool:
            asked = [pool.submit(timed, requests.post, address, path.read_bytes()) for path in paths]
            while not all(each.done() for each in asked):
                memory.append(server.memory_info().rss)
                time.sleep(0.02)
        server.terminate()
    seconds, replies = zip(*(each.result() for each in asked), strict=True)
    right = sum(reply.json()["id"] == photos[path] for reply, path in zip(replies, paths, strict=True))
    return {"right": right, "slowest_seconds": max(seconds), "peak_gb": max(memory) / 1e9}


def at_size(works: Collection, photos: dict[Path, str]) -> dict[str, Any]:
    folder = cache_folder("indexes") / f"benchmark-{len(works)}"
    index(works, folder)
    index(works.take(np.arange(len(works) - 1)), folder)
    update, opened = timed(index, works, folder)[0], Index.open(folder)
    seconds, found = zip(*(timed(lambda path=path: next(identify(opened, path))) for path in photos), strict=True)
    said = [answer["id"] for answer in found]
    command = [PROGRAM, "identify", folder, next(iter(photos))]
    return {
        "median_ms": 1000 * np.median(seconds),
        "slowest_ms": 1000 * max(seconds),
        "right": sum(one == true for one, true in zip(said, photos.values(), strict=True)),
        "wrong": sum(one not in (true, None) for one, true in zip(said, photos.values(), strict=True)),
        "command_seconds": timed(subprocess.check_output, command)[0],
        "update_seconds": update,
        "crowd": crowd(folder, photos),
    }


def compared(run: Run[Settings]) -> dict[str, Any]:
    works, photos = merged([*CATALOGUES, "wikiart", "best-artworks"]), {}
    with tempfile.TemporaryDirectory() as folder:
        for photo in real_photos().query("set == 'stanford'").itertuples():
            large = cv2.resize(cv2.imread(str(photo.path)), (4000, 3000), interpolation=cv2.INTER_CUBIC)
            cv2.imwrite(str(path := Path(folder) / photo.path.name), large)
            photos[path] = photo.ids[0]
        sizes = {size: at_size(works.take(np.arange(size)), photos) for size in run.settings.sizes}
        peers, few = {}, list(photos)[: run.settings.peer_photos]
        for name, most in {"as OpenCV sets it": 0, "held to 1,000 keypoints": 1000}.items():
            peer = exhaustive_sift(works.take(np.arange(run.settings.sizes[0])), most)
            peers[name] = 1000 * np.median([timed(peer, path)[0] for path in few])
    return {"photos": len(photos), "sizes": sizes, "exhaustive_ms": peers}


if __name__ == "__main__":
    record("identify", merged(), Settings(), compared)
