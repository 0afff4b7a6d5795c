#!/usr/bin/env bash
# Trains the weight files that Mien ships, and puts each in its place in the source tree.
#
#   models/remake.sh WORK [NAME]...
#
# WORK is a scratch folder. A run that was stopped goes on from what is there. Each NAME is a function
# below; with none, all are made, which takes some hours. It needs make build and make lint to have run.
# MIEN_DATA names the folder with fer2013, portraits.tar.gz, pointing04 and london, and MIEN the binary.
# A teacher is the model that is built into that binary.
# The files come out like the shipped ones, but not equal to them: that takes the same CPU and libraries, and the
# shipped follower was trained in two runs.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
data=$(realpath "${MIEN_DATA:-$root/../shared/data}")
mien=$(realpath "${MIEN:-$root/bin/mien}")
work=${1:?usage: models/remake.sh WORK [NAME]...}
shift
samples=$(echo "$root"/.deps/python/lib/python3.*/site-packages)
mkdir -p "$work"
cd "$work"

# train FILE ARGUMENT... makes FILE, unless it is there. A seed gives the same model only on the same
# number of threads, so that is fixed.
train() {
  local file=$1
  shift
  if [[ -e $file.checkpoint ]]; then
    "$mien" train "$@" -o "$file" --threads 1 --resume
  elif [[ ! -e $file ]]; then
    "$mien" train "$@" -o "$file" --threads 1
  fi
}

# expression NAME ARGUMENT... trains an expression model on FER+, and ships it.
expression() {
  local name=$1
  shift
  train "$name.onnx" "$data/fer2013" "$@"
  cp "$name.onnx" "$root/models/expression/weights/"
}

# Four of Pointing'04's people teach poses, and the other four are kept for scoring. Their full profiles are backgrounds.
poses() {
  mkdir -p poses backgrounds
  cp -f "$data"/pointing04/person0[1-4]*.jpg poses
  mv -f poses/*[+-]{0,15}[+-]90.jpg backgrounds
  rm -f poses/*[0-9][+-]90.jpg
}

follower() {
  tar -xzf "$data/portraits.tar.gz"
  poses
  # So are the sample pictures of scikit-image and scikit-learn that show no person.
  cp "$samples"/skimage/data/{brick,cell,chelsea,clock_motion,coffee,grass,gravel,horse,ihc,moon}.png \
    "$samples"/skimage/data/{motorcycle_left.png,motorcycle_right.png,page.png,text.png,retina.jpg,rocket.jpg} \
    "$samples"/sklearn/datasets/images/{china,flower}.jpg backgrounds

  train follower.onnx follower poses portraits "$data/fer2013" --backgrounds backgrounds --meshes meshes.cbor --epochs 90
  cp follower.onnx "$root/models/face/"
}

# Its backgrounds are mostly the photos in two of Debian's packages, which it fetches.
spotter() {
  tar -xzf "$data/portraits.tar.gz"
  mkdir -p heads scenes
  cp -f "$data"/pointing04/person0[1-4]*.jpg heads
  cp -f heads/person0[1-4]1??+0+0.jpg scenes
  cp "$samples"/skimage/data/{astronaut,brick,camera,chelsea,coffee,grass,gravel,motorcycle_left}.png \
    "$samples"/sklearn/datasets/images/{china,flower}.jpg scenes
  apt-get download opencv-doc mate-backgrounds
  dpkg -x opencv-doc_*.deb opencv
  dpkg -x mate-backgrounds_*.deb mate
  find opencv -name '*.jpg' -size +30k ! -name 'right*' -exec cp {} scenes \;
  cp opencv/usr/share/doc/opencv-doc/examples/data/{basketball1,box_in_scene,rubberwhale1,sudoku}.png \
    mate/usr/share/backgrounds/mate/nature/*.jpg scenes

  train spotter.onnx spotter "$data/fer2013" portraits heads --backgrounds scenes
  cp spotter.onnx "$root/models/face/"
}

signature() {
  tar -xzf "$data/portraits.tar.gz"
  train signature.onnx signature portraits/labels.csv
  cp signature.onnx "$root/models/face/"
}

# The sharper mesh that labels the faces runs only in MediaPipe, which the peers' environment has.
units() {
  tar -xzf "$data/portraits.tar.gz"
  make -C "$root" "$root/.deps/peers/ready"
  for folder in "$data/fer2013" portraits; do
    "$root/.deps/peers/bin/python" "$root/models/units/meshes.py" "$folder" "$(basename "$folder").meshes"
  done
  poses
  train units.onnx units "$data/fer2013" portraits --meshes . --resting poses
  cp units.onnx "$root/models/face/"
}

dual-channel() {
  train dual-channel-1.onnx "$data/fer2013" --model dual-channel --epochs 60
  expression dual-channel --from dual-channel-1.onnx --disputed --noise 0.3 --rate 0.002 --epochs 50
}

compact() {
  tar -xzf "$data/portraits.tar.gz"
  local usual=(--teacher dual-channel --disputed --noise 0.25 --batch 128)
  train compact-1.onnx "$data/fer2013" --model compact --from dual-channel "${usual[@]}" \
    --also portraits:portraits --rate 0.003 --epochs 56
  expression compact --from compact-1.onnx "${usual[@]}" --steady 1 --augment 0.7 --rate 0.0004 --epochs 9
}

pal() {
  train pal-1.onnx "$data/fer2013" --model pal --set depth=50 --rate 0.003 --epochs 12
  train pal-2.onnx "$data/fer2013" --from pal-1.onnx --set input=84 --disputed --augment 0.4 --rate 0.002 --epochs 8
  expression pal --from pal-2.onnx --teacher dual-channel --disputed --augment 0.3 --rate 0.0005 --epochs 3
}

derl() { expression derl --model derl --pairs "$data/london" --epochs 14; }
affemonet() { expression affemonet --model affemonet --epochs 16; }
lbp-svm() { expression lbp-svm --model lbp-svm --set histograms=lbp:6+lbp:8+lbp:12; }
hog-svm() { expression hog-svm --model hog-svm; }
rarity-svm() { expression rarity-svm --model rarity-svm; }
resnet18-svm() { expression resnet18-svm --model resnet18-svm; }

all=(follower spotter signature units dual-channel compact pal derl affemonet lbp-svm hog-svm rarity-svm resnet18-svm)
for name in "${@:-${all[@]}}"; do
  if [[ " ${all[*]} " != *" $name "* ]]; then
    echo "no model is named $name; there are: ${all[*]}" >&2
    exit 2
  fi
  "$name"
done
