%% The match specifications of traced functions, from the user's patterns for their arguments.
-module(beamline_matches).
-export([of_calls/1, of_gates/1, of_notes/2, is_gate/1, is_like/2]).
-export_type([clauses/0]).

-type clauses() :: any | [{Arguments :: list(), Guards :: list()}].

%% A guard that always holds, by which our patterns are told from those of other tools.
-define(MARK, {is_atom, beamline}).

%% For the calls that fit any of them.
-spec of_calls([clauses()]) -> list().
of_calls(Patterns) ->
    Clauses =
        case lists:member(any, Patterns) of
            true -> [{'_', []}];
            false -> lists:append(Patterns)
        end,
    [{Arguments, [?MARK | Guards], [{message, {caller}}]} || {Arguments, Guards} <- Clauses].

%% For functions whose entries and returns are seen.
-spec of_gates([{mfa(), clauses()}]) -> list().
of_gates(Gates) ->
    lists:usort([
        {Arguments, [?MARK | Guards], [{message, gate}, {exception_trace}]}
     || {{_, _, Arity}, Clauses} <- Gates, {Arguments, Guards} <- spell(Clauses, Arity)
    ]).

-spec spell(clauses(), arity()) -> [{list(), list()}].
spell(any, Arity) -> [{lists:duplicate(Arity, '_'), []}];
spell(Clauses, _) -> Clauses.

-spec of_notes(term(), atom()) -> list().
of_notes(Arguments, Tag) -> [{Arguments, [?MARK], [{message, Tag}]}].

-spec is_gate(term()) -> boolean().
is_gate([{_, [?MARK | _], [{message, gate} | _]} | _]) -> true;
is_gate(_) -> false.

%% A star stands for any text, and Shop.* takes in Shop itself.
-spec is_like(module(), string()) -> boolean().
is_like(Module, Name) -> fits(atom_to_list(Module), Name).

-spec fits(string(), string()) -> boolean().
fits(_, "*") -> true;
fits([], Name) -> Name =:= [] orelse Name =:= ".*";
fits([_ | More] = Text, [$* | Rest] = Name) -> fits(Text, Rest) orelse fits(More, Name);
fits([Same | More], [Same | Rest]) -> fits(More, Rest);
fits(_, _) -> false.
