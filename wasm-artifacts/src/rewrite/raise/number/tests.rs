//! The algebra against the machine's arithmetic, on random programs.

use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};

use super::*;

type Operation = (fn(&mut Algebra, &Number, &Number) -> Option<Number>, fn(u64, u64) -> u64);

const OPERATIONS: [Operation; 9] = [
    (Algebra::add, u64::wrapping_add),
    (Algebra::subtract, u64::wrapping_sub),
    (Algebra::multiply, u64::wrapping_mul),
    (Algebra::shift_left, |a, b| a << (b % 64)),
    (Algebra::shift_right, |a, b| a >> (b % 64)),
    (Algebra::and, |a, b| a & b),
    (Algebra::join, |a, b| a | b),
    (Algebra::join, |a, b| a ^ b),
    (Algebra::is_less, |a, b| (a < b).into()),
];
const EDGES: [u64; 14] =
    [0, 1, 5, 31, 32, 33, 63, 64, 0xff00, 0xffff_ffff, 1 << 32, 0xffff_ffff << 32, 1 << 63, u64::MAX];

/// The value of each variable, unless working one out takes more than 128 bits.
fn variables(algebra: &Algebra, inputs: [u64; 2]) -> Option<Vec<i128>> {
    let mut limbs = inputs.into_iter().flat_map(|input| [input & 0xffff_ffff, input >> 32]);
    let mut values = Vec::new();
    for (meaning, most) in &algebra.0 {
        let value = match meaning {
            Meaning::Limb => limbs.next().unwrap().into(),
            Meaning::Quotient { dividend, bits } => dividend.evaluate(&values)? >> bits,
        };
        assert!(value >= 0 && most.is_none_or(|most| value.unsigned_abs() <= most));
        values.push(value);
    }
    Some(values)
}

#[test]
fn every_number_has_its_true_value_and_bound() {
    let mut random = StdRng::seed_from_u64(8);
    let mut checked = [0; OPERATIONS.len()];
    for _ in 0..2000 {
        let inputs = [(); 2]
            .map(|()| if random.random() { random.random() } else { *EDGES.choose(&mut random).unwrap() });
        let mut algebra = Algebra::default();
        let mut known: Vec<_> = inputs.map(|input| (algebra.input().unwrap().0, input)).into();
        for _ in 0..16 {
            let mut operand = || match *EDGES.choose(&mut random).unwrap() {
                edge if random.random_ratio(1, 3) => (Number::constant(edge), edge),
                _ => known.choose(&mut random).unwrap().clone(),
            };
            let (a, b) = (operand(), operand());
            let chosen = random.random_range(0..OPERATIONS.len());
            let (symbolic, concrete) = OPERATIONS[chosen];
            let Some(number) = symbolic(&mut algebra, &a.0, &b.0) else { continue };
            let expected = concrete(a.1, b.1);
            assert!(expected <= number.most, "{chosen} on {a:?} and {b:?}");
            if let Some(value) = variables(&algebra, inputs).and_then(|all| number.polynomial.evaluate(&all))
            {
                assert_eq!(value, expected.into(), "{chosen} on {a:?} and {b:?}");
                checked[chosen] += 1;
            }
            known.push((number, expected));
        }
    }
    assert!(checked.iter().all(|&count| count > 200), "{checked:?}");
}
