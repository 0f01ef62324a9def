static BUNDLE: libremodular_host::Bundle = include!(concat!(env!("OUT_DIR"), "/bundle.rs"));

fn main() -> std::process::ExitCode {
    libremodular_host::launch(&BUNDLE)
}
