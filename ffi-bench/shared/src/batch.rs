//! The token batch: how one is produced, and what is computed from it.

use serde::Serialize;

use crate::{copy::copy, receiver::Fault};

/// The size of GPT-2's vocabulary.
const VOCABULARY: u32 = 50_257;
const LONGEST_SEQUENCE: u32 = 256;

/// The weights of a linear classifier over hashed tokens, from -0.5 to 0.5.
static WEIGHTS: [f32; 256] = {
    let mut weights = [0.0; 256];
    let mut index = 0;
    while index < weights.len() {
        weights[index] = (scramble(index as u32) >> 8) as f32 / (1 << 24) as f32 - 0.5;
        index += 1;
    }
    weights
};

/// Sequences of tokens, padded to one length and laid end to end.
#[derive(Debug, Default, Serialize)]
pub struct Batch {
    pub(crate) tokens: Vec<u32>,
    pub(crate) attention_mask: Vec<f32>,
    pub(crate) batch_size: u32,
    pub(crate) max_seq_len: u32,
}

/// A batch, wherever its arrays live.
pub(crate) struct View<'a> {
    pub(crate) tokens: &'a [u32],
    pub(crate) attention_mask: &'a [f32],
    pub(crate) batch_size: u32,
    pub(crate) max_seq_len: u32,
}

/// Which batch to produce. Sequence `n` depends only on `seed + n`, so a batch can be sent in parts.
#[derive(Debug, Clone, Copy)]
pub struct BatchSpec {
    pub batch_size: u32,
    pub max_seq_len: u32,
    pub seed: u32,
}

impl BatchSpec {
    /// A batch of `tokens` tokens, rounded down to whole sequences.
    pub fn of(tokens: u32) -> Self {
        let max_seq_len = tokens.clamp(1, LONGEST_SEQUENCE);
        Self { batch_size: tokens / max_seq_len, max_seq_len, seed: 0 }
    }

    pub fn tokens(self) -> usize {
        self.batch_size as usize * self.max_seq_len as usize
    }

    /// The two arrays and the two numbers, with no encoding.
    pub fn payload_bytes(self) -> u64 {
        (self.tokens() * (size_of::<u32>() + size_of::<f32>()) + 2 * size_of::<u32>()) as u64
    }

    /// What native code computes from the batch, with no strategy between.
    pub fn answer(self) -> u64 {
        let mut batch = Batch::default();
        batch.produce(self);
        batch.score()
    }

    /// Generates the tokens, as a tokenizer would. It is never inlined, so that every strategy runs the same machine
    /// code.
    #[inline(never)]
    pub(crate) fn write(self, tokens: &mut [u32], attention_mask: &mut [f32]) {
        let length = self.max_seq_len as usize;
        let sequences = tokens.chunks_exact_mut(length).zip(attention_mask.chunks_exact_mut(length));
        for (seed, (tokens, attention_mask)) in (self.seed..).zip(sequences) {
            let start = scramble(seed);
            let used = self.max_seq_len - start % self.max_seq_len.div_ceil(4);
            for (position, (token, mask)) in (0..self.max_seq_len).zip(tokens.iter_mut().zip(attention_mask))
            {
                let word = ((scramble(start.wrapping_add(position)) >> 16) * VOCABULARY) >> 16;
                (*token, *mask) = if position < used { (word, 1.0) } else { (0, 0.0) };
            }
        }
    }
}

impl Batch {
    /// Replaces the contents, keeping the vectors.
    pub fn produce(&mut self, spec: BatchSpec) {
        self.tokens.resize(spec.tokens(), 0);
        self.attention_mask.resize(spec.tokens(), 0.0);
        (self.batch_size, self.max_seq_len) = (spec.batch_size, spec.max_seq_len);
        spec.write(&mut self.tokens, &mut self.attention_mask);
    }

    /// A plain `memcpy` of each array, once this batch has the other's size.
    pub fn copy_from(&mut self, other: &Self) {
        self.tokens.resize(other.tokens.len(), 0);
        self.attention_mask.resize(other.attention_mask.len(), 0.0);
        copy(&mut self.tokens, &other.tokens);
        copy(&mut self.attention_mask, &other.attention_mask);
        (self.batch_size, self.max_seq_len) = (other.batch_size, other.max_seq_len);
    }

    pub fn score(&self) -> u64 {
        self.view().score()
    }

    pub(crate) fn view(&self) -> View<'_> {
        let Self { tokens, attention_mask, batch_size, max_seq_len } = self;
        View { tokens, attention_mask, batch_size: *batch_size, max_seq_len: *max_seq_len }
    }
}

impl View<'_> {
    pub(crate) fn checked(self) -> Result<Self, Fault> {
        let tokens = u64::from(self.batch_size) * u64::from(self.max_seq_len);
        let fits = self.tokens.len() as u64 == tokens && self.attention_mask.len() as u64 == tokens;
        if fits && self.max_seq_len > 0 { Ok(self) } else { Err(Fault::Malformed) }
    }

    /// Scores each sequence by the masked mean of its tokens' weights, and adds up the scores' bits.
    #[inline(never)]
    pub(crate) fn score(&self) -> u64 {
        let length = self.max_seq_len.max(1) as usize;
        let sequences = self.tokens.chunks_exact(length).zip(self.attention_mask.chunks_exact(length));
        let scores = sequences.map(|(tokens, attention_mask)| {
            let (mut sum, mut attended) = (0.0_f32, 0.0_f32);
            for (token, mask) in tokens.iter().zip(attention_mask) {
                sum += WEIGHTS[(token.wrapping_mul(GOLDEN_RATIO) >> 24) as usize] * mask;
                attended += mask;
            }
            sum / attended.max(1.0)
        });
        scores.map(|score| u64::from(score.to_bits())).sum()
    }
}

/// Knuth's multiplier for hashing.
const GOLDEN_RATIO: u32 = 0x9e37_79b1;

const fn scramble(number: u32) -> u32 {
    let product = number.wrapping_add(1).wrapping_mul(GOLDEN_RATIO);
    (product ^ (product >> 15)).wrapping_mul(GOLDEN_RATIO)
}
