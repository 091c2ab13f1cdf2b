%% Has the names of SD Erlang's calls, which no OTP release has, so that they can be traced.
-module(s_group).

-export([new_s_group/2, delete_s_group/1, add_nodes/2, remove_nodes/2]).

-spec new_s_group(atom(), [node()]) -> ok.
new_s_group(_Name, _Nodes) -> ok.

-spec delete_s_group(atom()) -> ok.
delete_s_group(_Name) -> ok.

-spec add_nodes(atom(), [node()]) -> ok.
add_nodes(_Name, _Nodes) -> ok.

-spec remove_nodes(atom(), [node()]) -> ok.
remove_nodes(_Name, _Nodes) -> ok.
