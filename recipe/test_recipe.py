"""The whole recipe, on a tiny made-up corpus with stand-ins for its two teachers. It needs PyTorch."""

import json
from pathlib import Path

import label_faces
import label_skin
import numpy as np
import torch
import train
from network import Network
from offline import onnxruntime
from PIL import Image, ImageDraw
from transformers import Dinov2Config, Dinov2Model

HERE = Path(__file__).parent
SHIPPED = HERE.parent / "src" / "napari_skin" / "network" / "network.onnx"


def run(model, rgb):
    return onnxruntime.InferenceSession(model, providers=["CPUExecutionProvider"]).run(None, {"rgb": rgb})


class OvalFinder(torch.nn.Module):
    """In place of YuNet, with its twelve outputs: every cell that is mostly red points at the same face."""

    def forward(self, bgr):
        warm = (bgr[:, 2:] > bgr[:, :1] + 40).float()
        outputs = []
        for stride in label_faces.STRIDES:
            cells = torch.nn.functional.avg_pool2d(warm, stride)[0, 0]
            y, x = (torch.ones_like(cells).cumsum(axis) - 1 for axis in (0, 1))
            total = cells.sum() + 1e-6
            offset = torch.stack(
                [((cells * axis).sum() / total + 0.5 - axis).flatten() for axis in (x, y)], -1
            )
            size = (total / 0.785).sqrt()
            marks = torch.tensor([[-0.2, -0.1], [0.2, -0.1], [0, 0.1], [-0.15, 0.25], [0.15, 0.25]]) * size
            box = torch.cat([offset, size.log().expand_as(offset)], -1)
            score = cells.reshape(-1, 1)
            outputs.append((score, score, box, (offset[:, None] + marks).flatten(1)))
        return tuple(level[part][None] for part in range(4) for level in outputs)


def make_corpus(corpus):
    random = np.random.default_rng(0)
    for name, side, radius in (("scenes", 256, 40), ("faces", 128, 40), ("hands", 128, 30)):
        (corpus / name).mkdir(parents=True)
        for number in range(3):
            picture = Image.new("RGB", (side, side), (120, 120, 125) if name == "hands" else (50, 90, 170))
            centre = side // 2 + random.integers(-8, 8, 2)
            ImageDraw.Draw(picture).circle(
                centre.tolist(), radius, (200 - 30 * number, 140 - 25 * number, 70)
            )
            picture.save(corpus / name / f"{name}{number}.png")
    people = {f"scenes{number}": [[0.25, 0.25, 0.75, 0.9]] for number in range(3)}
    (corpus / "people.json").write_text(json.dumps(people))


def test_the_three_steps_make_a_network_that_the_package_can_run(tmp_path, monkeypatch):
    corpus, labels, yunet, dino = (tmp_path / name for name in ("corpus", "labels", "yunet.onnx", "dino"))
    make_corpus(corpus)
    torch.onnx.export(
        OvalFinder(),
        (torch.rand(1, 3, 64, 64),),
        yunet,
        dynamo=False,
        input_names=["input"],
        dynamic_axes={"input": {2: "height", 3: "width"}},
    )
    torch.manual_seed(0)
    Dinov2Model(Dinov2Config(hidden_size=32, num_hidden_layers=4, num_attention_heads=2)).save_pretrained(
        dino
    )

    label_faces.main(corpus, yunet, labels)
    score, left, top, right, bottom = np.load(labels / "scenes_faces.npy")[:, 0, :5].T
    assert (score > 0.9).all()
    np.testing.assert_allclose([left + right, top + bottom], 1, atol=0.08)

    monkeypatch.setattr(label_skin, "STEPS", 150)
    label_skin.main(corpus, dino, labels)
    mask = np.asarray(Image.open(labels / "scenes" / "scenes0.png")) > 127
    assert mask[226:286, 226:286].all()
    assert not mask[:100].any()

    monkeypatch.setattr(train, "SHAPES", [(2, 128)])
    train.main(corpus, labels, HERE / "network.pt", tmp_path, minutes=0.05)
    rgb = np.random.default_rng(0).random((1, 3, 64, 96), np.float32)
    (skin, faces), (skin_before, _) = run(tmp_path / "network.onnx", rgb), run(SHIPPED, rgb)
    assert (skin.shape, faces.shape) == ((1, 1, 64, 96), (1, 15, 8, 12))
    assert np.isfinite(skin).all()
    assert not np.allclose(skin, skin_before, atol=1e-3)


def test_the_kept_weights_are_those_that_ship():
    rgb = torch.rand(1, 3, 96, 128, generator=torch.Generator().manual_seed(0))
    with torch.no_grad():
        expected = Network(HERE / "network.pt").eval()(rgb)
    for ours, theirs in zip(run(SHIPPED, rgb.numpy()), expected, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-3)
