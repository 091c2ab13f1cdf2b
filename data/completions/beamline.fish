# Completion for fish. It reads the words from --help, so it follows the program.
function __beamline_words
    set -l words (commandline -opc)
    set -l commands ($words[1] --help | string replace -rf '^  beamline ([a-z]+) .*  (.*)' '$1\t$2')
    set -l command (string match -r -- '^[a-z]+$' $words[2])
    string match -qr -- "^$command\t" $commands; or set command
    if string match -q -- '-*' (commandline -ct)
        $words[1] $command --help | string replace -rf -- '^  (?:-., )?(--[a-z-]+)\S* +(.*)' '$1\t$2'
    else if test (count $words) = 1
        printf '%s\n' $commands
    else if test (count $words) = 2; and set -q command[1]
        $words[1] $command --help | string replace -rf '^  ([a-z][a-z-]*)(?:  +(.*))?$' '$1\t$2'
    end
end
complete -c beamline -a '(__beamline_words)'
