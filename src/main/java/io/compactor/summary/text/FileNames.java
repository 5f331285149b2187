package io.compactor.summary.text;

import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;

/** Tells from its spelling whether a path names a file. */
public final class FileNames {
    /** These mark a file even without a directory. Any other short extension needs one. */
    private static final Set<String> EXTENSIONS =
            new HashSet<>(List.of(("py pyi ipynb go mod rs ts tsx js jsx mjs cjs vue svelte java"
                            + " kt kts scala gradle c h cc cpp hpp cs swift rb php lua dart ex exs hs ml zig sh bash zsh bats ps1"
                            + " sql proto graphql tf nix pkl md mdx rst txt tex json jsonl jsonc yaml yml toml ini cfg conf xml"
                            + " properties lock log csv tsv parquet html css scss svg png jpg jpeg gif webp pdf docx xlsx pptx"
                            + " zip gz jar patch diff")
                    .split(" ")));

    private static final int LONGEST_EXTENSION =
            EXTENSIONS.stream().mapToInt(String::length).max().orElseThrow();

    /** Each starts with a dot, or with a capital and ends in "file", which the quick checks rely on. */
    private static final Set<String> BARE_FILES = Set.of(
            "Makefile",
            "Dockerfile",
            "Gemfile",
            "Justfile",
            "Jenkinsfile",
            ".env",
            ".gitignore",
            ".gitattributes",
            ".dockerignore",
            ".editorconfig",
            ".bashrc",
            ".zshrc",
            ".npmrc");

    private FileNames() {}

    /** Whether a name is that of a well-known file without an extension. */
    static boolean isBare(String name) {
        return BARE_FILES.contains(name);
    }

    public static boolean isFile(String path) {
        int start = startOfName(path);
        int dot = path.length() - 1;
        while (dot >= start && path.charAt(dot) != '.') {
            dot--;
        }
        if (dot <= start) {
            return (dot == start || path.endsWith("file")) && BARE_FILES.contains(path.substring(start));
        }
        int length = path.length() - 1 - dot;
        if (length == 0 || length > LONGEST_EXTENSION) {
            return false;
        }
        String extension = path.substring(dot + 1);
        return EXTENSIONS.contains(extension.toLowerCase(Locale.ROOT))
                || (start > 0 && length <= 4 && extension.chars().allMatch(c -> c >= 'a' && c <= 'z'));
    }

    public static String baseName(String path) {
        return path.substring(startOfName(path));
    }

    private static int startOfName(String path) {
        int start = path.length();
        while (start > 0 && path.charAt(start - 1) != '/' && path.charAt(start - 1) != '\\') {
            start--;
        }
        return start;
    }
}
