#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| launchlint::fuzz::lowering(bytes));
