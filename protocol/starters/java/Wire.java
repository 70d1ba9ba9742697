import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.*;
import java.math.BigInteger;
import java.util.*;

/** Just enough msgpack to talk to the referee over stdin and stdout. Nothing here needs changing. */
public class Wire {
    /** Text to send with the next move. Replays show its first 200 characters. */
    public static String note;

    private final DataInputStream in = new DataInputStream(System.in);
    private final DataOutputStream out =
        new DataOutputStream(new BufferedOutputStream(new FileOutputStream(FileDescriptor.out)));

    /** Keeps stdout for the answers, and sends whatever the bot prints to the log. */
    public Wire() { System.setOut(System.err); }

    /** Waits for the next message. At the end of the input, it returns null. */
    public Value receive() throws IOException {
        try {
            return new Value(read());
        } catch (EOFException end) {
            return null;
        }
    }

    public void sendReady() throws IOException {
        out.write(0x81); // a map of one
        writeString("type");
        writeString("ready");
        out.flush();
    }

    public void sendMove(int id, String move) throws IOException {
        System.out.flush(); // What the bot has printed must reach the log before the move does.
        out.write(note == null ? 0x82 : 0x83); // a map of two or three
        writeString("id");
        out.write(0xce); // uint 32
        out.writeInt(id);
        writeString("move");
        writeString(move);
        if (note != null) {
            writeString("note");
            writeString(note.substring(0, Math.min(note.length(), 400))); // A character may be two chars.
            note = null;
        }
        out.flush();
    }

    private void writeString(String text) throws IOException {
        byte[] bytes = text.getBytes(UTF_8);
        out.write(0xdb); // str 32
        out.writeInt(bytes.length);
        out.write(bytes);
    }

    private Object read() throws IOException {
        int tag = in.readUnsignedByte();
        if (tag < 0x80 || tag >= 0xe0) return (double) (byte) tag;
        if (tag < 0x90) return map(tag - 0x80);
        if (tag < 0xa0) return array(tag - 0x90);
        if (tag < 0xc0) return new String(bytes(tag - 0xa0), UTF_8);
        if (tag == 0xc0) return null;
        if (tag == 0xc2 || tag == 0xc3) return tag == 0xc3;
        if (tag == 0xca) return (double) in.readFloat();
        if (tag == 0xcb) return in.readDouble();
        if (tag >= 0xcc && tag <= 0xcf) return unsigned(1 << (tag - 0xcc)).doubleValue();
        if (tag >= 0xd0 && tag <= 0xd3) return new BigInteger(bytes(1 << (tag - 0xd0))).doubleValue();
        if (tag >= 0xd9 && tag <= 0xdb) return new String(bytes(unsigned(1 << (tag - 0xd9)).intValue()), UTF_8);
        if (tag == 0xdc || tag == 0xdd) return array(unsigned(2 << (tag - 0xdc)).intValue());
        if (tag == 0xde || tag == 0xdf) return map(unsigned(2 << (tag - 0xde)).intValue());
        throw new IOException("unexpected msgpack tag 0x" + Integer.toHexString(tag));
    }

    private byte[] bytes(int size) throws IOException {
        byte[] bytes = new byte[size];
        in.readFully(bytes);
        return bytes;
    }

    private BigInteger unsigned(int size) throws IOException { return new BigInteger(1, bytes(size)); }

    private List<Value> array(int length) throws IOException {
        List<Value> items = new ArrayList<>();
        for (int i = 0; i < length; i++) items.add(new Value(read()));
        return items;
    }

    private Map<String, Value> map(int length) throws IOException {
        Map<String, Value> entries = new LinkedHashMap<>();
        for (int i = 0; i < length; i++) entries.put(String.valueOf(read()), new Value(read()));
        return entries;
    }
}
