%% Processes that use ETS for a second. Four write to one table, or to one each; or a single one uses a table
%% that is made for many, whose locks cost more though nobody waits. A row is long enough for its copying to hold
%% the lock: with tiny rows, some processors spend the time on moving the lock between caches instead.
-module(locks).
-export([main/1, write/2]).

main([Kind]) ->
    Concurrent = [{Option, true} || Kind =:= "alone", Option <- [write_concurrency, read_concurrency]],
    Shared = ets:new(sessions, [public, named_table | Concurrent]),
    Until = erlang:monotonic_time(millisecond) + 1000,
    Table = fun() when Kind =:= "own" -> ets:new(own, []); () -> Shared end,
    Count = case Kind of "alone" -> 1; _ -> 4 end,
    Writers = [spawn_monitor(fun() -> write(Table(), Until) end) || _ <- lists:seq(1, Count)],
    [receive {'DOWN', Ref, _, _, normal} -> ok end || {_, Ref} <- Writers],
    halt().

write(Table, Until) ->
    insert(Table, {erlang:phash2(self()) * 10000, lists:seq(1, 100)}, 10000),
    erlang:monotonic_time(millisecond) < Until andalso write(Table, Until).

insert(_, _, 0) -> ok;
insert(Table, {Base, Row} = Rows, Count) -> ets:insert(Table, {Base + Count, Row}), insert(Table, Rows, Count - 1).
