%% The node's ETS tables, without the recorder's own.
-module(beamline_tables).
-export([largest/1, describe/1]).

%% The largest first.
-spec largest(pos_integer()) -> [ets:table()].
largest(Count) ->
    Ranking = lists:foldl(fun rank/2, beamline_ranking:new(Count), ets:all()),
    lists:reverse(beamline_ranking:subjects(Ranking)).

-spec rank(ets:table(), beamline_ranking:ranking()) -> beamline_ranking:ranking().
rank(Table, Ranking) ->
    case {ets:info(Table, name), ets:info(Table, memory)} of
        {Name, _} when Name =:= beamline_shape; Name =:= beamline_process -> Ranking;
        {_, undefined} -> Ranking;
        {_, Words} -> beamline_ranking:add(Words, Table, Ranking)
    end.

%% Empty if it has gone. The number tells apart tables that share a name, and is 0 for a named one.
-spec describe(ets:table()) ->
    [
        {
            Name :: term(),
            Number :: non_neg_integer(),
            pid(),
            Bytes :: integer(),
            Objects :: integer()
        }
    ].
describe(Table) ->
    case [ets:info(Table, Item) || Item <- [name, owner, memory, size]] of
        [Name, Owner, Words, Objects] when is_pid(Owner), is_integer(Words), is_integer(Objects) ->
            Number =
                case is_atom(Table) of
                    true -> 0;
                    false -> 1 + erlang:phash2(Table)
                end,
            [
                {
                    beamline_shape:name(Name),
                    Number,
                    Owner,
                    Words * erlang:system_info(wordsize),
                    Objects
                }
            ];
        _ ->
            []
    end.
