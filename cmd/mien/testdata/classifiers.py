"""Exports a public image classifier as its own tools do, or runs it on crops.

usage: classifiers.py export|classify NAME FOLDER

export writes model.onnx and its configuration. classify reads each NAME.crop, which has a red, a green and a
blue plane, and writes probabilities.json.
"""

import json
import sys
from pathlib import Path

import timm
import torch
import torchvision
import transformers
from PIL import Image

SIDE = 224
REPOSITORIES = {
    "timm-resnet": "timm/resnet18.a1_in1k",
    "resnet": "microsoft/resnet-50",
    "vit": "google/vit-base-patch16-224",
    "vit-unbatched": "google/vit-base-patch16-224",
}


def load(name: str) -> torch.nn.Module:
    if name == "timm-resnet":
        return timm.create_model("hf-hub:" + REPOSITORIES[name], pretrained=True).eval()
    return transformers.AutoModelForImageClassification.from_pretrained(REPOSITORIES[name]).eval()


def export(name: str, folder: Path) -> None:
    model = load(name)
    if name == "timm-resnet":
        labels = [f"class {n}" for n in range(model.num_classes)]
        timm.models._hub.save_config_for_hf(model, folder / "config.json", {"label_names": labels})
    else:
        model.config.save_pretrained(folder)
        transformers.AutoImageProcessor.from_pretrained(REPOSITORIES[name]).save_pretrained(folder)
    batch, shapes = (1, None) if name == "vit-unbatched" else (2, ({0: "batch"},))
    images = torch.rand(batch, 3, SIDE, SIDE)
    torch.onnx.export(model, (images,), folder / "model.onnx", dynamic_shapes=shapes, external_data=False)


def scores(name: str, model: torch.nn.Module, image: Image.Image) -> torch.Tensor:
    if name == "timm-resnet":
        config = timm.data.resolve_model_data_config(model)
        functional = torchvision.transforms.functional
        return model(functional.normalize(functional.to_tensor(image), config["mean"], config["std"])[None])
    processor = transformers.AutoImageProcessor.from_pretrained(REPOSITORIES[name])
    return model(**processor(image, do_resize=False, return_tensors="pt")).logits


def classify(name: str, folder: Path) -> None:
    model = load(name)
    probabilities = {}
    for path in folder.glob("*.crop"):
        planes = Image.frombytes("L", (SIDE, 3 * SIDE), path.read_bytes())
        image = Image.merge("RGB", [planes.crop((0, n * SIDE, SIDE, (n + 1) * SIDE)) for n in range(3)])
        with torch.no_grad():
            probabilities[path.stem] = scores(name, model, image).softmax(1)[0].tolist()
    (folder / "probabilities.json").write_text(json.dumps(probabilities))


if __name__ == "__main__":
    {"export": export, "classify": classify}[sys.argv[1]](sys.argv[2], Path(sys.argv[3]))
