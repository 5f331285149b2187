package io.compactor.session.state;

import io.compactor.Internal;
import io.compactor.transcript.Details.Trait;
import io.compactor.transcript.Facts;
import io.compactor.transcript.Format;
import io.compactor.transcript.Role;
import io.compactor.transcript.View;
import org.jspecify.annotations.Nullable;

/**
 * Follows a view from left to right, for the part of its size that depends on the order of its items: the messages
 * that it puts between them, less the reminders that the provider has stopped showing.
 */
@Internal
public final class Adjustments {
    private final Format format;
    private final boolean alternateRoles;
    private @Nullable Role last;
    private long reminderTokens;

    public Adjustments(Format format, ViewRules rules, @Nullable Role last, long reminderTokens) {
        this.format = format;
        this.alternateRoles = rules.alternateRoles();
        this.last = last;
        this.reminderTokens = reminderTokens;
    }

    /** What to add to the size before this item, for which a view writes {@code marks} placeholders and marks. */
    public Size before(Facts facts, int marks) {
        Role role = facts.role();
        boolean bridged = View.mayBridge(format, alternateRoles, last, facts) || (alternateRoles && marks > 0);
        Size size = bridged ? Size.ofMarks(1) : Size.ZERO;
        last = role == Role.OTHER ? last : role;
        if (facts.has(Trait.REMINDER)) {
            reminderTokens += facts.textTokens();
        } else if (reminderTokens > 0 && (role == Role.USER || role == Role.RESULT)) {
            size = size.minus(new Size(reminderTokens, reminderTokens, 0));
            reminderTokens = 0;
        }
        return size;
    }

    /** The tokens of the reminders that the next user message clears. */
    public long reminderTokens() {
        return reminderTokens;
    }
}
