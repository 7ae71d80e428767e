"""fastai's quick start, on a sheet with the columns image, artist and test. It prints the accuracy on the test rows."""

import sys

import pandas as pd
from fastai.vision.all import ImageDataLoaders, Resize, accuracy, set_seed, vision_learner

if __name__ == "__main__":
    set_seed(0)
    loaders = ImageDataLoaders.from_df(pd.read_csv(sys.argv[1]), "/", valid_col="test", item_tfms=Resize(224))
    learner = vision_learner(loaders, "resnet18.tv_in1k", metrics=accuracy)  # torchvision's weights, by way of timm
    with learner.no_bar():
        learner.fine_tune(3)
    print(learner.recorder.values[-1][-1])
