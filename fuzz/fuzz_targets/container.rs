//! A fat binary, an archive or a host's file is extracted or refused with a message. PTX that comes
//! out of it goes through a new fat binary unchanged.

#![no_main]

use isaforge_ptx::fatbin::{self, Builder};
use isaforge_tools::{Collector, Input, Job, MemberKind, Options, Source};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (options, messages) = (Options::default(), Collector::default());
    let job = Job::new(&options, &messages).unwrap();
    let outcome = job.extract(Source::Memory(Input::new("input", bytes)), |member| {
        assert!(!member.name.contains(['/', '\\']), "{}", member.name);
        if let (MemberKind::Ptx, Ok(text)) = (member.kind, str::from_utf8(&member.bytes))
            && let Ok(builder) = Builder::new().compress(true).add_ptx(text)
        {
            let file = builder.finish();
            let entry = fatbin::entries(&file).remove(0).unwrap();
            assert_eq!(entry.images()[0].content(&entry.unpack_from(&file).unwrap()), member.bytes);
        }
        Ok(())
    });
    assert_eq!(outcome.is_ok(), messages.take().is_empty());
});
