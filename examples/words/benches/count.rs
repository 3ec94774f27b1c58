use std::hint::black_box;

use criterion::{Criterion, criterion_group, criterion_main};

fn benchmarks(criterion: &mut Criterion) {
    let text = words::text(5_000);
    let counts = words::count(&text);
    criterion.bench_function("count", |bencher| bencher.iter(|| words::count(black_box(&text))));
    criterion.bench_function("rank", |bencher| bencher.iter(|| words::rank(black_box(&counts))));
}

criterion_group!(all, benchmarks);
criterion_main!(all);
