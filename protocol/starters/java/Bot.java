// A bot for any game. It gives each legal move a worth and makes the best one.
// Test this folder with `arena check`, and measure a change with `arena compare`. System.out goes to the log.
import java.io.IOException;
import java.util.List;

public class Bot {
    // How good `move` looks, such as "play 7H", "declare S" or "draw". This is the part to improve.
    // `request` has phase, legal, view, events and time_ms; `game` has variant, rules, seats, seat and seed.
    static double worth(String move, Value request, Value game) {
        String variant = game.get("variant").text();
        if (!variant.equals("crazy-eights") && !variant.equals("ethiopian-crazy")) {
            // Your own idea goes here. Until then, all moves of another game are worth the same.
            return 0;
        }

        String[] words = move.split(" ");
        String verb = words[0];
        List<String> hand = request.get("view").get("hand").strings(); // such as ["7H", "TS"]

        if (verb.equals("crazy") || verb.equals("catch")) return 1; // always better than "pass"
        if (verb.equals("declare")) // our longest suit
            return hand.stream().filter(held -> held.charAt(1) == move.charAt(move.length() - 1)).count();
        if (!verb.equals("play") && !verb.equals("dump")) return -100; // "draw", "pass" or "look 2"
        String card = words[1];
        if (card.charAt(0) == '8') return -10; // an 8 goes on anything, so keep it for when we are stuck

        // Ideas: stay in your longest suit, keep 2s to pass a penalty on, prefer a "dump".
        return 0;
    }

    static String choose(Value request, Value game) {
        List<String> legal = request.get("legal").strings();
        String best = legal.get(0);
        for (String move : legal) if (worth(move, request, game) > worth(best, request, game)) best = move;
        // Wire.note = "why I chose it"; shows beside this move in replays.
        return best;
    }

    public static void main(String[] args) throws IOException {
        Wire wire = new Wire();
        Value game = null;
        for (Value message = wire.receive(); message != null; message = wire.receive()) {
            String type = message.get("type").text();
            if (type.equals("hello")) wire.sendReady();
            if (type.equals("start")) game = message;
            if (type.equals("act")) wire.sendMove((int) message.get("id").number(), choose(message, game));
        }
    }
}
