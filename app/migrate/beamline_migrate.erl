%% Runs in a folder that command.c has filled: `adapter', the sources as 1.erl, 2.hrl and so on, and
%% `calls' with the callers and callees of a recording. It writes 1.new for a source that changes,
%% and `notes', each of whose lines has a source's number, a line in it and a text. Number 0 is the
%% adapter, and with line 0 the recording.
-module(beamline_migrate).
-export([main/0]).

-spec main() -> no_return().
main() ->
    {_, Text} = read("adapter"),
    Notes =
        case beamline_adapter:read(Text) of
            {ok, Adapter} -> migrate_all(Adapter);
            {error, Line, Rule} -> [{0, max(Line, 1), Rule}]
        end,
    Lines = [
        io_lib:format("~w ~w ~ts~n", [Number, Line, string:replace(Note, "\n", " ", all)])
     || {Number, Line, Note} <- Notes
    ],
    ok = file:write_file("notes", unicode:characters_to_binary(Lines)),
    halt().

-spec read(string()) -> beamline_source:source().
read(Name) ->
    {ok, Bytes} = file:read_file(Name),
    beamline_source:read(Bytes).

-spec migrate_all(beamline_adapter:adapter()) -> [tuple()].
migrate_all(Adapter) ->
    persistent_term:put(?MODULE, [
        Macro
     || Header <- filelib:wildcard("*.hrl"),
        {ok, Forms} <- [beamline_tokens:scan(element(2, read(Header)))],
        Macro <- beamline_source:macros(Forms)
    ]),
    Names = filelib:wildcard("*.[eh]rl"),
    Workers = erlang:system_info(schedulers_online),
    Shares = [
        [Name || {Place, Name} <- lists:enumerate(Names), Place rem Workers =:= Worker]
     || Worker <- lists:seq(0, Workers - 1)
    ],
    Requests = [
        erpc:send_request(node(), fun() -> [migrate(Name, Adapter) || Name <- Share] end)
     || Share <- Shares
    ],
    {Notes, Seen} = lists:unzip(lists:flatmap(fun erpc:receive_response/1, Requests)),
    lists:sort(lists:append(Notes)) ++ find_unseen(lists:append(Seen), Adapter).

-spec migrate(string(), beamline_adapter:adapter()) -> {[tuple()], [{atom(), atom()}]}.
migrate(Name, Adapter) ->
    {Number, _} = string:to_integer(Name),
    _ = process_flag(min_heap_size, 4000000),
    case beamline_source:migrate(read(Name), Adapter, persistent_term:get(?MODULE)) of
        {ok, Bytes, Notes, Seen} ->
            _ = [ok = file:write_file(lists:concat([Number, ".new"]), Bytes) || is_binary(Bytes)],
            {[{Number, Line, Note} || {Line, Note} <- Notes], Seen};
        {error, Line, Cause} ->
            {[{Number, Line, ["the file is left alone, since it does not parse: ", Cause]}], []}
    end.

%% The compiler names a fun after the function around it, as in -total/1-fun-0-.
-spec find_unseen([{atom(), atom()}], beamline_adapter:adapter()) -> [tuple()].
find_unseen(Seen, #{old := Old, rules := Rules}) ->
    {ok, Calls} = file:consult("calls"),
    Around = fun(Name) ->
        Text = re:replace(atom_to_binary(Name), "^-(.+?)/\\d+-.*", "\\1", [{return, binary}]),
        binary_to_atom(Text)
    end,
    Format = "~tw:~tw/~w called ~tw:~tw/~w, which the source does not show",
    [
        {0, 0, io_lib:format(Format, [Module, Caller, Count, Old, Name, Arity])}
     || {{Module, Caller, Count}, {Callee, Name, Arity}} <- lists:usort(Calls),
        Callee =:= Old,
        Module =/= Old,
        is_map_key({Name, Arity}, Rules),
        not lists:member({Module, Around(Caller)}, Seen)
    ].
