/** The task that every recipe's agent is given. */
final class Task {
    static final String MODEL = System.getenv("MODEL");
    static final String SESSION_ID = System.getenv("SESSION_ID");
    static final String INSTRUCTIONS = "You keep a ship's logbook.";
    static final String REQUEST = "Read pages 1 to 40 of the logbook, one at a time.";
    static final String DESCRIPTION = "Returns one page of the logbook.";

    private Task() {}

    static String readPage(int page) {
        return "Page " + page + ": " + "all is well. ".repeat(200);
    }
}
