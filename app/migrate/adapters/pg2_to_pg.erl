%% From pg2 to pg. A group of pg exists while it has members, so no call says no_such_group, and
%% there is nothing for delete/1.
-module(pg2_to_pg).
-compile([export_all, nowarn_export_all]).

old_api_module_name() -> pg2.

%% pg2 started its server on demand.
create(_Group) ->
    case pg:start(pg) of
        {ok, _} -> ok;
        {error, {already_started, _}} -> ok
    end.

join(Group, Pid) -> pg:join(Group, Pid).

leave(Group, Pid) ->
    case pg:leave(Group, Pid) of
        ok -> ok;
        not_joined -> ok
    end.

get_members(Group) -> pg:get_members(Group).

get_local_members(Group) -> pg:get_local_members(Group).

which_groups() -> pg:which_groups().

get_closest_pid(Group) ->
    case {pg:get_local_members(Group), pg:get_members(Group)} of
        {[], []} ->
            {error, {no_process, Group}};
        {[], Members} ->
            Pid = lists:nth(rand:uniform(length(Members)), Members),
            Pid;
        {Local, _} ->
            Pid = lists:nth(rand:uniform(length(Local)), Local),
            Pid
    end.
