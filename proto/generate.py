"""Write the typed stubs of liveness.proto into service/, or into the folder given."""

import sys
import sysconfig
from pathlib import Path

from grpc_tools import protoc  # type: ignore[import-untyped]

HERE = Path(__file__).parent
SCRIPTS = Path(sysconfig.get_path("scripts"))

if __name__ == "__main__":
    out = sys.argv[1] if len(sys.argv) > 1 else HERE.parent / "service"
    arguments = [
        f"--proto_path={HERE}",
        *(f"--plugin={SCRIPTS / f'protoc-gen-{name}'}" for name in ("mypy", "mypy_grpc")),
        *(f"--{name}_out={out}" for name in ("python", "grpc_python")),
        *(f"--{name}_out=quiet:{out}" for name in ("mypy", "mypy_grpc")),
    ]
    sys.exit(protoc.main(["protoc", *arguments, "livegate/v1/liveness.proto"]))
