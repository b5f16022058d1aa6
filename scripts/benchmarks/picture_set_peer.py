"""The usual Python recipe for a zip of class directories: Pillow, scikit-image and LinearSVC.

python picture_set_peer.py SET.zip TEST_MEMBERS.json prints the accuracy on those members.
"""

import io
import json
import sys
import zipfile
from pathlib import Path, PurePosixPath

import numpy as np
from PIL import Image
from skimage.feature import hog
from sklearn.svm import LinearSVC


def compute_accuracy(archive_path: Path, test_members: set[str]) -> float:
    """Trains on the pictures that are not in test_members, and tests on those that are."""
    with zipfile.ZipFile(archive_path) as archive:
        suffixes = tuple(Image.registered_extensions())
        members = [name for name in archive.namelist() if name.lower().endswith(suffixes)]
        pictures = (Image.open(io.BytesIO(archive.read(name))).convert("L").resize((64, 64)) for name in members)
        features = np.array([hog(np.asarray(picture), 9, (8, 8), (2, 2)) for picture in pictures])
    labels = np.array([PurePosixPath(name).parent.name for name in members])
    is_test = np.array([name in test_members for name in members])
    assert is_test.sum() == len(test_members)
    return float(LinearSVC().fit(features[~is_test], labels[~is_test]).score(features[is_test], labels[is_test]))


if __name__ == "__main__":
    print(compute_accuracy(Path(sys.argv[1]), set(json.loads(Path(sys.argv[2]).read_text()))))
