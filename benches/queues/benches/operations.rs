//! Single operations on one thread, under criterion: `cargo bench -p queues` in `benches/`.

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use harness::Subject;
use queues::mutex::{MutexQueue, Std};
use queues::operations::{KEYS, Operation};
use queues::workqueue::Keyq;

fn measure<S: Subject>(criterion: &mut Criterion, subject: &str, new: impl Fn() -> S) {
    for operation in Operation::ALL {
        let mut group = criterion.benchmark_group(operation.name());
        group.throughput(Throughput::Elements(KEYS as u64));
        let mut batch = operation.prepare(new());
        group.bench_function(subject, |bencher| bencher.iter(&mut batch));
        group.finish();
    }
}

fn operations(criterion: &mut Criterion) {
    measure(criterion, "keyq", || Keyq::new(false));
    measure(criterion, "keyq-metrics", || Keyq::new(true));
    measure(criterion, "mutex", MutexQueue::<Std>::default);
}

criterion_group!(benches, operations);
criterion_main!(benches);
