//! A peer that sends anything beneath the frames, on one connection after another.

#![no_main]

libfuzzer_sys::fuzz_target!(|connections: [Vec<(u8, u8, Vec<u8>)>; 2]| {
    let bytes = connections.map(|frames| {
        let frame = |(kind, number, data): (u8, u8, Vec<u8>)| {
            [&[number, 0, 0, 0, 0, 0, 0, kind % 6], &data[..]].concat()
        };
        Vec::from_iter(frames.into_iter().take(100).flat_map(frame))
    });
    assert!(transport::tls::hostile::read_from(&bytes).0.len() <= bytes[0].len() + bytes[1].len());
});
