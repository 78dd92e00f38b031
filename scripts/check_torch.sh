#!/usr/bin/env bash
# Run the tests of waycount.torch, and check its types. PyTorch is large, so the other checks go without it.
. "$(dirname "$0")/common.sh"
copy_source "$scratch/source"
cd "$scratch/source"
new_environment "$scratch/env" "$scratch/source" torch==2.13.0 pytest hypothesis mypy
# The tests would skip if this failed.
"$scratch/env/bin/python" -c 'import torch, waycount.torch; print("PyTorch", torch.__version__)'
"$scratch/env/bin/python" -m pytest -q tests/series/test_torch.py "$@"
"$scratch/env/bin/python" -m mypy --strict --follow-imports=silent src/waycount/torch.py
