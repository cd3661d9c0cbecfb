//! Runs the variant that the others are compared with, and keeps what it leaves in their outputs.

use itertools::{Itertools, izip};

use super::buffers::{Slot, bind, changed, check_guards, data_of, reset_all};
use super::expectation::{Contents, Expectation};
use crate::backend::Backend;
use crate::fault::{Fault, Refusal};
use crate::outputs::{Against, Precision, doubt_of};
use crate::wire::{Activity, Reporter};
use crate::workload::{BaselineVariant, Expected};

const PROVES_NOTHING: &str = "variants cannot be checked against each other, since the baseline leaves no new finite \
    number in the buffers that are compared; give the inputs a `fill`, and check which arguments have `output = true`";

/// What the compared buffers among `slots` must hold, with all that makes their check weaker than it looks.
pub(super) fn expect<B: Backend>(
    backend: &B,
    baseline: &BaselineVariant,
    slots: &[Slot<B>],
    reporter: &Reporter,
) -> Result<(Vec<Expectation<B>>, Vec<String>), Refusal> {
    // Lengths, types and fills can follow the parameters.
    let mut apart = Vec::new();
    for (number, (spec, slot)) in izip!(&baseline.buffers, slots).enumerate() {
        let own = (*spec != slot.spec).then(|| Slot::new(backend, spec, number));
        apart.push(own.transpose().map_err(Refusal::of_baseline)?);
    }
    let own = izip!(&apart, slots)
        .map(|(own, shared)| own.as_ref().unwrap_or(shared))
        .collect_vec();
    let written = run(backend, baseline, &own, reporter)
        .map_err(|fault| Refusal::from(fault).of_baseline())?;

    let types = own.iter().copied().chain(slots);
    let coarsest =
        Precision::coarsest(types.filter_map(|slot| slot.spec.element.scalar.precision()));
    let mut expectations = Vec::new();
    for (number, (slot, source)) in izip!(slots, &own).enumerate() {
        if slot.spec.expected == Expected::Anything {
            continue;
        }
        let contents = if written.contains(&number) {
            copy_for(backend, source, slot)?
        } else {
            Contents::of_whole(slot, slot.initial(backend)?)
        };
        slot.reset(backend)?;
        expectations.push(Expectation::new(
            backend,
            slot,
            number,
            contents,
            Against::Variant { coarsest },
        )?);
    }
    let mut doubts = expectations
        .iter()
        .filter_map(|each| doubt_of(&each.criterion))
        .collect_vec();
    if !expectations
        .iter()
        .any(|each| each.criterion.catches_empty_kernel)
    {
        doubts = vec![PROVES_NOTHING.to_owned()];
    }
    Ok((expectations, doubts))
}

/// Gives the numbers of the buffers that it has changed.
fn run<B: Backend>(
    backend: &B,
    baseline: &BaselineVariant,
    slots: &[&Slot<B>],
    reporter: &Reporter,
) -> Result<Vec<usize>, Fault> {
    let slots = slots.iter().copied();
    reset_all(backend, slots.clone())?;
    reporter.begin(Activity::RunningBaseline, baseline.compile_timeout);
    let module = backend.load(&baseline.binary)?;
    let on_running = || reporter.begin(Activity::RunningBaseline, baseline.timeout);
    for launch in &baseline.launches {
        let function = bind(backend, &data_of(slots.clone()), &module, launch)?;
        backend.feed(&function)?;
        backend.launch(&function, launch, Some(&on_running))?;
        reporter.begin(Activity::RunningBaseline, baseline.compile_timeout);
        backend.collect(&function)?;
    }
    check_guards(backend, slots.clone())?;
    reporter.begin_preparing();
    changed(backend, slots)
}

/// What `source` holds, in the type of `target` and as far as both reach.
fn copy_for<B: Backend>(
    backend: &B,
    source: &Slot<B>,
    target: &Slot<B>,
) -> Result<Contents<B>, Fault> {
    let [from, to] = [source, target].map(|slot| slot.spec.element.scalar);
    let scalars = source.spec.scalars().min(target.spec.scalars());
    let mut memory = backend.allocate(scalars * to.bytes())?;
    if from == to {
        source.copy_to(backend, &memory, scalars * to.bytes())?;
    } else {
        let mut converted = Vec::new();
        for number in source
            .read(backend, 0, scalars * from.bytes())?
            .chunks(from.bytes())
        {
            // What the other type cannot hold is sure to differ from most things.
            if from.convert(number, to, &mut converted).is_err() {
                converted.resize(converted.len() + to.bytes(), 0);
            }
        }
        backend.write(&mut memory, 0, &converted)?;
    }
    Ok(Contents {
        memory,
        scalars,
        precision: from.precision(),
    })
}
