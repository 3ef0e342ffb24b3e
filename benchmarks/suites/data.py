"""`import`, `prepare` and `evaluate`, from a cold process, on a small folder of recordings."""

import shutil
from pathlib import Path

from benchmarks.commands import timed_command
from benchmarks.figures import Findings, number
from benchmarks.setting import Setting
from livegate_training.table import Table


async def run(setting: Setting) -> Findings:
    manifest, folder = setting.inputs.manifest, setting.scratch / "recordings"
    chosen = []
    for recordings, count in ((manifest.stills, 100), (manifest.clips, 6)):
        wanted = max(2, count // 10) if setting.quick else count
        webcam = [it for it in recordings if it.split == "test" and it.source.startswith("webcam")]
        chosen.append(webcam[:: max(1, len(webcam) // wanted)][:wanted])
    for index, recording in enumerate(chosen[0] + chosen[1]):
        copy = (
            folder
            / str(recording.label)
            / recording.group
            / f"{index}{Path(recording.path).suffix}"
        )
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(setting.inputs.corpus / recording.path, copy)

    data = setting.scratch / "manifest"
    commands = {
        "import": [str(folder), f"--out={data}", "--split=test"],
        "prepare": [f"--data={data}", "--stills-per-clip=0", *setting.model_flags],
        "evaluate": [f"--data={data}", "--split=test", *setting.model_flags],
    }
    rows, files = [], sum(map(len, chosen))
    for name, arguments in commands.items():
        done = timed_command(setting.cores, name, *arguments)
        rows.append([name, *map(number, (done.seconds, files / done.seconds, done.peak_mb))])
    title = f"Data commands on {len(chosen[0])} stills and {len(chosen[1])} clips, all cores"
    return Findings(tables=[Table(title, ["command", "seconds", "files/s", "peak MB"], rows)])
