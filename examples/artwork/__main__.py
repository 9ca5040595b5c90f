import sys
from pathlib import Path

from benchmarks.worlds.msts.railway import save
from examples.artwork import buildings, lineside, open_rails, paint, skins, vehicles
from examples.artwork.saving import save_chime, save_image, save_model

GAME = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parents[1]

for name, image in {**paint.textures(), **skins.textures()}.items():
    save_image(GAME / name, image)
for name, parts in {**lineside.models(), **buildings.models(), **vehicles.models()}.items():
    save_model(GAME / name, parts)
save_chime(GAME / "sounds/station/rising.wav", (523, 659, 784))
save_chime(GAME / "sounds/station/falling.wav", (784, 659, 523))
save(GAME / "open-rails", open_rails.installation())
