"""Print SCALE-Sim's CPU seconds for ResNet-50, from one block of each of its four stages."""

import tempfile
import time
from pathlib import Path

from scalesim.scale_config import scale_config
from scalesim.single_layer_sim import single_layer_sim
from scalesim.topology_utils import topologies

# Side, width and number of blocks. The stem, the shortcuts and the classifier are left out.
STAGES = [(56, 64, 3), (28, 128, 4), (14, 256, 6), (7, 512, 3)]

# As many multipliers as the MLA has.
CONFIG = """
[general]
run_name = block
[run_presets]
InterfaceBandwidth = CALC
UseRamulatorTrace = False
[architecture_presets]
ArrayHeight = 160
ArrayWidth = 160
IfmapSramSzkB = 6144
FilterSramSzkB = 6144
OfmapSramSzkB = 2048
IfmapOffset = 0
FilterOffset = 10000000
OfmapOffset = 20000000
Dataflow = ws
ReadRequestBuffer = 32
WriteRequestBuffer = 32
[layout]
IfmapCustomLayout = False
FilterCustomLayout = False
IfmapSRAMBankBandwidth = 10
IfmapSRAMBankNum = 10
IfmapSRAMBankPort = 2
FilterSRAMBankBandwidth = 10
FilterSRAMBankNum = 10
FilterSRAMBankPort = 2
[sparsity]
SparsitySupport = false
"""


def block_seconds(side, width):
    config = scale_config()
    topology = topologies()
    # Padded side, window, input channels and filters.
    layers = [(side, 1, 4 * width, width), (side + 2, 3, width, width), (side, 1, width, 4 * width)]
    rows = [f"conv,{s},{s},{w},{w},{c},{f},1,\n" for s, w, c, f in layers]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "array.cfg").write_text(CONFIG)
        Path(folder, "block.csv").write_text("header\n" + "".join(rows))
        config.read_conf_file(f"{folder}/array.cfg")
        topology.load_arrays(f"{folder}/block.csv")

    start = time.process_time()
    for index in range(len(layers)):
        layer = single_layer_sim()
        layer.set_params(index, config, topology, verbose=False)
        layer.run()
    return time.process_time() - start


if __name__ == "__main__":
    print(sum(blocks * block_seconds(side, width) for side, width, blocks in STAGES))
