//! Has a function of the user's judge a kernel's outputs, on the host.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use parking_lot::Mutex;
use tunelab_device::Dump;
use tunelab_records::{Measurement, Status};
use tunelab_space::Value;

use crate::error::Error;
use crate::evaluator::{Evaluator, Request};
use crate::problem::{Problem, Source};

/// Gets a folder with each buffer as `NAME.after.npy`, and says whether they are right.
pub type Verdict = dyn Fn(&Path) -> Result<bool, Error> + Send + Sync;

/// A check of outputs that takes the place of a reference.
#[derive(Clone)]
pub struct Verifier {
    /// The names of the buffers that it reads.
    pub buffers: Vec<String>,
    /// A text that changes when its verdicts may.
    pub fingerprint: String,
    /// The check itself.
    pub verdict: Arc<Verdict>,
}

impl Problem {
    /// Has the outputs of a problem file's kernel judged by `verifier`, once for each variant.
    pub fn with_verifier(mut self, verifier: Verifier) -> Result<Self, Error> {
        let (Source::Live(inner), Some(_)) = (self.source.clone(), &self.kernel) else {
            return Err(Error::Invalid(
                "only a kernel's outputs can be verified by a function".to_owned(),
            ));
        };
        (
            self.plan.verified,
            self.plan.compares_variants,
            self.baseline,
        ) = (true, false, None);
        self = self.with_fingerprint("the function that verifies", &verifier.fingerprint);
        self.source = Source::Live(Arc::new(Verifying {
            inner,
            verifier,
            passed: Mutex::default(),
        }));
        Ok(self)
    }
}

struct Verifying {
    inner: Arc<dyn Evaluator>,
    verifier: Verifier,
    passed: Mutex<HashSet<Vec<Value>>>,
}

impl Evaluator for Verifying {
    fn evaluate(&self, request: &Request<'_>) -> Result<Measurement, Error> {
        let values: Vec<Value> = request.values.values().cloned().collect();
        if request.demand.compile_only || self.passed.lock().contains(&values) {
            return self.inner.evaluate(request);
        }
        let folder = tempfile::tempdir().map_err(|error| Error::Evaluator(error.into()))?;
        let dump = Dump::Outputs(folder.path().to_owned(), self.verifier.buffers.clone());
        let measured = self.inner.evaluate(&Request {
            dump: Some(&dump),
            ..*request
        })?;
        if measured.status != Status::Ok {
            return Ok(measured);
        }
        if (self.verifier.verdict)(folder.path())? {
            self.passed.lock().insert(values);
            return Ok(measured);
        }
        let mut wrong = Measurement::failed(Status::Incorrect, "`verify` has rejected its outputs");
        wrong.cost = measured.cost;
        Ok(wrong)
    }

    fn prepare(&self) -> Result<(), Error> {
        self.inner.prepare()
    }

    fn release(&self) {
        self.inner.release();
    }
}
