//! The letters of logos, as outlines that fill a square of side 100.
//!
//! Each is one contour: a hole is joined to its outline by a cut of no width.

use std::fmt::Write;

use crate::colours::{BLUE, Colour, GREEN, INK, ORANGE, PURPLE, VERMILION};

/// The SVG path of a letter that fills a box.
pub(crate) fn path(letter: char, [x, y, width, height]: [f64; 4]) -> String {
    let (outline, mut path) = (outline(letter), String::new());
    let is_command = |c: char| c.is_ascii_uppercase();
    for (command, numbers) in outline.matches(is_command).zip(outline.split(is_command).skip(1)) {
        path += command;
        for (i, number) in numbers.split_whitespace().enumerate() {
            let (origin, size) = if command == "V" || i % 2 == 1 { (y, height) } else { (x, width) };
            let share = number.parse::<f64>().expect("outlines hold numbers") / 100.0;
            // A logo has some 100,000 numbers, and whole ones are far quicker to write.
            let hundredths = ((origin + size * share) * 100.0).round() as u64;
            write!(path, "{}.{:02} ", hundredths / 100, hundredths % 100).expect("strings grow");
        }
    }
    path
}

/// A letter that is no base or amino acid is a box.
fn outline(letter: char) -> &'static str {
    match letter {
        'A' => "M0 100L39 0H61L100 100H78L69 75H31L22 100L0 100L37 58H63L50 22L37 58Z",
        'C' => {
            "M100 30C94 10 77 0 53 0C19 0 0 20 0 50C0 80 19 100 53 100C77 100 94 90 100 68L80 63C76 77 67 83 53 83C32 83 21 71 21 50C21 29 32 17 53 17C67 17 76 23 80 35Z"
        }
        'D' => {
            "M0 0H44C81 0 100 18 100 50C100 82 81 100 44 100H0V17L22 17V83H42C66 83 77 73 77 50C77 27 66 17 42 17L22 17H0Z"
        }
        'E' => "M0 0H98V17H23V41H92V58H23V83H100V100H0Z",
        'F' => "M0 0H100V17H24V42H90V59H24V100H0Z",
        'G' => {
            "M98 28C92 9 76 0 53 0C19 0 0 20 0 50C0 80 19 100 53 100C72 100 88 95 100 86V47H52V63H80V76C73 81 64 83 53 83C32 83 21 71 21 50C21 29 32 17 53 17C66 17 74 22 78 33Z"
        }
        'H' => "M0 0H23V40H77V0H100V100H77V58H23V100H0Z",
        'I' => "M12 0H88V16H62V84H88V100H12V84H38V16H12Z",
        'K' => "M0 0H22V43L68 0H97L52 40L100 100H72L37 54L22 68V100H0Z",
        'L' => "M0 0H24V83H100V100H0Z",
        'M' => "M0 0H28L50 68L72 0H100V100H81V26L59 100H41L19 26V100H0Z",
        'N' => "M0 0H23L78 67V0H100V100H77L22 33V100H0Z",
        'P' => {
            "M0 0H56C85 0 100 11 100 31C100 51 85 62 56 62H23V100H0V17L23 17V45H52C68 45 76 41 76 31C76 21 68 17 52 17L23 17H0Z"
        }
        'Q' => {
            "M48 0C79 0 96 18 96 47C96 60 93 70 86 78L100 89L88 100L72 88C65 92 57 94 48 94C17 94 0 76 0 47C0 18 17 0 48 0L48 0L48 16C30 16 21 27 21 47C21 67 30 78 48 78L57 76L45 66L57 55L70 65C73 60 75 54 75 47C75 27 66 16 48 16L48 16Z"
        }
        'R' => {
            "M0 0H53C80 0 93 10 93 29C93 43 84 52 67 56L100 100H74L44 58H22V100H0V17L22 17V42H49C64 42 70 38 70 29C70 21 64 17 49 17L22 17H0Z"
        }
        'S' => {
            "M96 29C94 10 78 0 49 0C20 0 4 11 4 28C4 45 18 52 46 57C68 61 77 64 77 72C77 80 68 84 52 84C34 84 24 78 22 66L0 68C3 89 20 100 52 100C83 100 100 89 100 70C100 53 87 46 57 40C34 36 26 33 26 26C26 20 34 16 49 16C64 16 72 21 74 30Z"
        }
        'T' => "M0 0H100V17H61V100H39V17H0Z",
        'U' => {
            "M0 0H23V58C23 76 31 83 50 83C69 83 77 76 77 58V0H100V58C100 87 84 100 50 100C16 100 0 87 0 58Z"
        }
        'V' => "M0 0H23L50 75L77 0H100L61 100H39Z",
        'W' => "M0 0H18L29 68L41 0H59L71 68L82 0H100L81 100H62L50 32L38 100H19Z",
        'Y' => "M0 0H26L50 40L74 0H100L61 58V100H39V58Z",
        _ => "M0 0H100V100H0Z",
    }
}

/// Bases have their customary colours, and amino acids those of their chemistry.
pub(crate) fn colour(letter: char, is_protein: bool) -> Colour {
    match (is_protein, letter) {
        (false, 'A') | (true, 'G' | 'S' | 'T' | 'Y' | 'C') => GREEN,
        (false, 'C') | (true, 'K' | 'R' | 'H') => BLUE,
        (false, 'G') => ORANGE,
        (false, _) | (true, 'D' | 'E') => VERMILION,
        (true, 'N' | 'Q') => PURPLE,
        (true, _) => INK,
    }
}
