//! Any bytes are a manifest or an error, and a manifest that is written out reads the same.
#![no_main]

use libremodular_fuzz::package::manifest::Manifest;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    match Manifest::parse(bytes) {
        Ok(manifest) => {
            let written = toml::to_string(&manifest).unwrap();
            let again = Manifest::parse(written.as_bytes()).unwrap();
            assert_eq!(written, toml::to_string(&again).unwrap());
        }
        Err(error) => assert!(!format!("{error:#}").is_empty()),
    }
});
