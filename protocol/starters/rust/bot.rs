// A bot for any game. It gives each legal move a worth and makes the best one.
// Test this folder with `arena check`, and measure a change with `arena compare`. println!() goes to the log.
mod wire;

use wire::{Value, Wire};

// How good the move `choice` looks, such as "play 7H", "declare S" or "draw". This is the part to improve.
// `request` has phase, legal, view, events and time_ms; `game` has variant, rules, seats, seat and seed.
fn worth(choice: &str, request: &Value, game: &Value) -> f64 {
    if !matches!(game.get("variant").text(), "crazy-eights" | "ethiopian-crazy") {
        // Your own idea goes here. Until then, all moves of another game are worth the same.
        return 0.0;
    }

    let hand = request.get("view").get("hand").strings(); // such as ["7H", "TS"]

    match choice.split_once(' ').unwrap_or((choice, "")) {
        ("crazy" | "catch", _) => 1.0, // always better than "pass"
        // Name our longest suit.
        ("declare", _) => hand.iter().filter(|held| choice.ends_with(&held[1..])).count() as f64,
        // An 8 goes on anything, so keep it for when we are stuck.
        ("play" | "dump", card) if card.starts_with('8') => -10.0,
        // Ideas: stay in your longest suit, keep 2s to pass a penalty on, prefer a "dump".
        ("play" | "dump", _) => 0.0,
        _ => -100.0, // "draw", "pass" or "look 2"
    }
}

fn choose<'a>(request: &'a Value, game: &Value) -> &'a str {
    let legal = request.get("legal").strings();
    let mut best = legal[0];
    for choice in legal {
        if worth(choice, request, game) > worth(best, request, game) {
            best = choice;
        }
    }
    // wire::set_note("why I chose it"); shows beside this move in replays.
    best
}

fn main() {
    let mut wire = Wire::open();
    let mut game = Value::Nil;
    while let Some(message) = wire.receive() {
        match message.get("type").text() {
            "hello" => wire.send_ready(),
            "start" => game = message,
            "act" => wire.send_move(message.get("id").number() as u32, choose(&message, &game)),
            _ => {}
        }
    }
}
