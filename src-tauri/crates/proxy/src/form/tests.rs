//! Fuzzes the framers and readers with real streams that are cut, spliced and corrupted.

use drillbook_core::drill::A2aOperation;
use drillbook_core::run::BlindSpotKind::UnreadReply;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

use super::*;
use crate::a2a::Dialect;
use crate::mcp::McpForm;
use crate::wire::{Frame, aws};

fn streamed_models() -> impl Iterator<Item = ModelForm> {
    providers::APIS.iter().map(|&(_, api)| ModelForm {
        api,
        model: "m".into(),
        is_stream: true,
        is_poll: false,
    })
}

fn forms() -> Vec<Form> {
    let peers = [Dialect::Current, Dialect::OldRpc, Dialect::OldRest].map(|dialect| {
        Form::A2a(A2aForm {
            rpc_id: (dialect != Dialect::OldRest).then_some(json!(1)),
            ..A2aForm::new(A2aOperation::SendMessage, dialect, true)
        })
    });
    let others = [Form::Mcp(McpForm::default()), Form::Http(Protocol::Http)];
    let models = streamed_models().map(Form::Model);
    models.chain(peers).chain(others).collect()
}

/// Each wound overwrites a byte, removes a run of them or repeats one.
fn wounds() -> impl Strategy<Value = Vec<(u8, Index, u8)>> {
    let marks = proptest::sample::select(b"{}[],:\"\\\r\n\0\xff".to_vec());
    let wound = (0..3u8, any::<Index>(), prop_oneof![marks, any::<u8>()]);
    proptest::collection::vec(wound, 0..4)
}

fn wounded(body: &[u8], wounds: &[(u8, Index, u8)]) -> Bytes {
    let mut body = body.to_vec();
    for (kind, place, byte) in wounds {
        body.extend(body.is_empty().then_some(*byte));
        let start = place.index(body.len());
        let run = start..body.len().min(start + usize::from(*byte));
        match kind {
            0 => body[start] = *byte,
            1 => drop(body.drain(run)),
            _ => body.extend_from_within(run),
        }
    }
    body.into()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64,
        rng_seed: RngSeed::Fixed(4),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn no_framer_loses_a_byte(wounds in wounds(), size in 1..40usize) {
        for form in streamed_models() {
            let stream = wounded(&form.say("é \"{said}\"", false).body, &wounds);
            let (mut splitter, mut frames) = (form.api.stream_format().splitter(), Vec::new());
            for mut chunk in stream.chunks(size).map(Bytes::copy_from_slice) {
                frames.extend(std::iter::from_fn(|| splitter.next(&mut chunk)));
                prop_assert!(chunk.is_empty());
            }
            frames.extend(splitter.finish());
            let bytes = frames.into_iter().flat_map(|(Frame::Message(bytes) | Frame::Part { bytes, .. })| bytes);
            prop_assert_eq!(bytes.collect::<Bytes>(), stream);
        }
    }

    #[test]
    fn a_broken_reply_panics_nothing_and_reads_the_same_in_pieces(wounds in wounds(), size in 1..40usize) {
        for form in forms() {
            let sound = form.succeed(&json!({"said": "é}"}), None);
            let reply = sound.with_body(wounded(&sound.body, &wounds));
            let whole = form.read(&reply);
            if !matches!(form, Form::Mcp(_)) {
                let mut reader = Reader::new(&form, reply.status, &reply.headers);
                reply.body.chunks(size).for_each(|chunk| reader.feed(Bytes::copy_from_slice(chunk)));
                let pieces = reader.finish(true);
                prop_assert_eq!((pieces.outcome, pieces.text, pieces.unseen), (whole.outcome, whole.text, whole.unseen));
            }
            form.cut(&reply.body, true, None);
            form.succeed(&"other".into(), Some(&reply));
            form.edit(&reply, &|data| {
                *data = "other".into();
                Some(())
            });
        }
    }

    #[test]
    fn a_binary_frame_with_any_byte_changed_is_refused(place in any::<Index>(), change in 1..=255u8) {
        let mut frame = aws::frame("chunk", b"{}").to_vec();
        prop_assert_eq!(aws::Event::parse(&frame).map(|event| event.name()), Some("chunk"));
        *place.get_mut(&mut frame) ^= change;
        prop_assert!(aws::Event::parse(&frame).is_none());
    }

    #[test]
    fn any_headers_in_a_sound_binary_frame_are_survived(wounds in wounds()) {
        let sound = aws::frame("chunk", b"");
        let frame = aws::assemble(&wounded(&sound[12..sound.len() - 4], &wounds), b"{}");
        let event = aws::Event::parse(&frame).unwrap();
        prop_assert_eq!((event.header("absent"), event.payload), (None, &b"{}"[..]));
    }
}

#[test]
fn what_is_forged_reads_back_and_another_apis_stream_is_marked() {
    for form in streamed_models().map(Form::Model) {
        let said = form.succeed(&"Hello.".into(), None);
        let retold = form.read(&form.succeed(&"Other.".into(), Some(&said)));
        assert_eq!((&*retold.text, retold.unseen.len()), ("Other.", 0));
        let foreign = form.read(&said.with_body("<html>Sign in to continue</html>\n\n"));
        assert!(foreign.is_oversized || foreign.unseen.contains(&UnreadReply));
    }
}
