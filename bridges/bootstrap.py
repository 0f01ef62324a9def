# A LibreModular bridge. Run this file inside the application; it leaves two functions behind:
# stop() and serve_main_thread(seconds=None).
#
# The hub assembles it by filling in the next line with the settings and the sources.
_LMM_PAYLOAD = {"settings": {}, "sources": object()}


def _lmm_start(payload: dict[str, object], *namespaces: dict[str, object]) -> None:
    # Under exec() the file's own top-level names may be out of reach, so all is local.
    import importlib
    import sys
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import cast

    sources = cast("dict[str, str]", payload["sources"])

    class Importer:
        lmm_importer = True

        def find_spec(self, name: str, path: object = None, target: object = None) -> object:
            stem = name.replace(".", "/")
            for file in (stem + "/__init__.py", stem + ".py"):
                if file in sources:
                    is_package = file.endswith("/__init__.py")
                    return ModuleSpec(name, self, origin=file, is_package=is_package)  # type: ignore[arg-type]
            return None

        def create_module(self, spec: ModuleSpec) -> None:
            return None

        def exec_module(self, module: ModuleType) -> None:
            file = str(cast(ModuleSpec, module.__spec__).origin)
            exec(compile(sources[file], f"<{file}>", "exec", dont_inherit=True), vars(module))

    settings = cast("dict[str, object]", payload["settings"])
    # Kept on `sys` because it must outlast the modules that a second load replaces.
    running = vars(sys).setdefault("_lmm_bridges", {})
    if settings["module"] in running:
        running.pop(settings["module"]).stop()
    for name in list(sys.modules):
        if name.partition(".")[0] in ("lmm_bridge", "lmm_adapter"):
            del sys.modules[name]
    others = [finder for finder in sys.meta_path if not hasattr(finder, "lmm_importer")]
    sys.meta_path[:] = [Importer(), *others]  # type: ignore[list-item]

    create = importlib.import_module("lmm_adapter").create
    bridge = importlib.import_module("lmm_bridge.bridge").Bridge(settings, create)
    running[settings["module"]] = bridge
    for namespace in namespaces:
        namespace.update(stop=bridge.stop, serve_main_thread=bridge.serve_main_thread)
    if bridge.blocks():
        bridge.serve_main_thread()


try:
    _lmm_start(_LMM_PAYLOAD, globals(), locals())
finally:
    for _lmm_name in ("_LMM_PAYLOAD", "_lmm_start", "_lmm_name"):
        locals().pop(_lmm_name, None)
