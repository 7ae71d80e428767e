"""Find the centres that keypoints are rounded to. Changing them makes every stored index be built again."""

import numpy as np
from safetensors.numpy import save
from sklearn.cluster import KMeans

from artstyle.data.datasets import load_collection, samples
from artstyle.data.images import read_picture
from artstyle.learn.keypoints import CENTRES, VOCABULARY, keypoints, resized

if __name__ == "__main__":
    paintings = [resized(read_picture(path), side) for path in samples().paths for side in (220, 300, 400)]
    generated = [resized(read_picture(path), 300) for path in load_collection("studio").paths[::20]]
    pictures = [*paintings, *(255 - np.rot90(picture) for picture in paintings), *generated]
    vectors = np.concatenate([keypoints(picture, 1500).vectors for picture in pictures])
    centres = [
        KMeans(CENTRES, max_iter=30, random_state=0).fit(half).cluster_centers_ for half in np.hsplit(vectors, 2)
    ]
    VOCABULARY.write_bytes(save({"centres": np.array(centres, np.float16)}))
