//! Prints the most frequent words of a made-up text. An argument sets its length in words.

fn main() {
    let length = std::env::args().nth(1).map_or(2_000_000, |words| words.parse().expect("a number of words"));
    let text = words::text(length);
    for (word, count) in words::rank(&words::count(&text)).iter().take(5) {
        println!("{count} {word}");
    }
}
