"""Pillow or OpenCV in a process pool, as people who prepare data sets use them.

Usage: python-peer.py pillow|opencv <input> <output> <size> <extension>
"""
import os
import sys
from multiprocessing import Pool

from PIL import Image, ImageOps

library, source, output, size, extension = sys.argv[1:]
size = int(size)
if library == "opencv":
    import cv2

    cv2.setNumThreads(1)


def pillow(path, target):
    with Image.open(path) as image:
        # A gap of 1 lets libjpeg shrink as far as it can while it decodes.
        image.thumbnail((size, size), Image.LANCZOS, reducing_gap=1)
        ImageOps.exif_transpose(image).save(target, quality=80)


def opencv(path, target):
    # OpenCV cannot read a header alone, and has to be told how far libjpeg may shrink.
    with Image.open(path) as header:
        room = max(header.size) / size if header.format in ("JPEG", "MPO") else 1
    shrink = next((factor for factor in (8, 4, 2) if factor <= room), None)
    flag = getattr(cv2, f"IMREAD_REDUCED_COLOR_{shrink}") if shrink else cv2.IMREAD_COLOR
    image = cv2.imread(path, flag)
    height, width = image.shape[:2]
    scale = size / max(width, height)
    shape = (round(width * scale), round(height * scale))
    small = cv2.resize(image, shape, interpolation=cv2.INTER_AREA)
    quality = {"jpg": [cv2.IMWRITE_JPEG_QUALITY, 80], "webp": [cv2.IMWRITE_WEBP_QUALITY, 80]}
    cv2.imwrite(target, small, quality.get(extension, []))


def convert(name):
    target = os.path.join(output, f"{os.path.splitext(name)[0]}.{extension}")
    {"pillow": pillow, "opencv": opencv}[library](os.path.join(source, name), target)


if __name__ == "__main__":
    names = os.listdir(source)
    if len(names) == 1:
        convert(names[0])
    else:
        with Pool() as pool:
            pool.map(convert, names, chunksize=4)
