"""Saves a photo in the forms that FFmpeg cannot write. Usage: python photos.py PHOTO FOLDER"""

import sys

from PIL import ExifTags, Image
from pillow_heif import register_heif_opener

register_heif_opener()
photo, folder = Image.open(sys.argv[1]).convert("RGB"), sys.argv[2]
photo.convert("CMYK").save(f"{folder}/cmyk.jpg", quality=95)
photo.save(f"{folder}/progressive.jpg", progressive=True, quality=95)
photo.save(f"{folder}/lossy.webp", quality=95)
photo.save(f"{folder}/lossless.webp", lossless=True)
photo.save(f"{folder}/with-depth-map.jpg", "MPO", save_all=True, append_images=[photo.convert("L")], quality=95)
photo.save(f"{folder}/plain.heic", quality=80)
photo.save(f"{folder}/tiled.HEIC", quality=80, tile_size=256)

# A see-through border.
clear = Image.new("RGBA", photo.size)
clear.paste(photo.crop((8, 8, photo.width - 8, photo.height - 8)), (8, 8))
clear.save(f"{folder}/clear.png")

turn = Image.Transpose
stored = {2: turn.FLIP_LEFT_RIGHT, 3: turn.ROTATE_180, 4: turn.FLIP_TOP_BOTTOM, 5: turn.TRANSPOSE}
stored |= {6: turn.ROTATE_90, 7: turn.TRANSVERSE, 8: turn.ROTATE_270}
for orientation, how in stored.items():
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    for kind in ("jpg", "tiff", "webp", "png", "heic", "avif"):
        options = {
            "tiff": {},
            "heic": {"tile_size": 256, "enc_params": {"preset": "ultrafast"}},
            "avif": {"speed": 10},
        }.get(kind, {"quality": 95})
        photo.transpose(how).save(f"{folder}/orientation-{orientation}.{kind}", exif=exif.tobytes(), **options)
