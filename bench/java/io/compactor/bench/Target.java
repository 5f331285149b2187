package io.compactor.bench;

import java.math.BigDecimal;
import java.util.Locale;

/** The figures that the product is held to. */
enum Target {
    VS_STATELESS(true, "0.25"),
    VS_STORE_ONLY(true, "0.5"),
    VS_WHOLE_TRANSCRIPT(true, "15"),
    LONG_SESSION_COST(false, "1.2"),
    MANY_SESSIONS_COST(false, "1.2"),
    TURN_LATENCY_VS_FLOOR(false, "1.15"),
    TURN_LATENCY_VS_FLOOR_P99(false, "1.5"),
    STALL_VS_BLOCKING(false, "0.01"),
    CALLS_IN_FLIGHT(true, "1000"),
    FULL_SIZE_CALLS_IN_FLIGHT(true, "1000"),
    CHANGELOG_RATIO(false, "0.6"),
    PROXY_DELAY_VS_BEST_PEER(false, "0.7"),
    PROXY_RATE_VS_BEST_PEER(true, "3"),
    IDLE_CORE_SHARE(false, "0.03");

    private final boolean higherIsBetter;
    private final BigDecimal bound;

    Target(boolean higherIsBetter, String bound) {
        this.higherIsBetter = higherIsBetter;
        this.bound = new BigDecimal(bound);
    }

    String key() {
        return name().toLowerCase(Locale.ROOT);
    }

    String verdict(double value) {
        boolean met = higherIsBetter ? value >= bound.doubleValue() : value <= bound.doubleValue();
        return "target " + (higherIsBetter ? ">= " : "<= ") + bound + (met ? ": met" : ": MISSED");
    }
}
